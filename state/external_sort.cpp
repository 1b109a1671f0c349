#include "state/external_sort.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>

#include "core/error.h"
#include "core/text.h"

// An entry is the sizes of its key and its value, four bytes each, and then the two.
namespace weir {
namespace {

constexpr uint32_t no_value = UINT32_MAX;
constexpr size_t block_bytes = size_t{64} * 1024;

struct Sizes {
    uint32_t key = 0;
    uint32_t value = 0;

    static Sizes at(const char* entry) {
        Sizes sizes;
        std::memcpy(&sizes, entry, sizeof sizes);
        return sizes;
    }
    size_t whole() const { return sizeof(Sizes) + key + (value == no_value ? 0 : value); }
};

BytesView key_at(const char* entry) {
    return {entry + sizeof(Sizes), Sizes::at(entry).key};
}

std::optional<BytesView> value_at(const char* entry) {
    const Sizes sizes = Sizes::at(entry);
    if (sizes.value == no_value) {
        return std::nullopt;
    }
    return BytesView(entry + sizeof(Sizes) + sizes.key, sizes.value);
}

[[noreturn]] void fail(std::string_view action, const std::filesystem::path& file) {
    throw StorageError(concat("cannot ", action, " ", file.string(), ": ",
                              std::generic_category().message(errno)));
}

/// Reads one run back, a block at a time.
class Run {
public:
    Run(std::ifstream& in, const std::filesystem::path& file, uint64_t from, uint64_t to)
        : in_(&in), file_(&file), next_(from), end_(to) {}

    BytesView key() const { return key_; }
    std::optional<BytesView> value() const { return value_at(block_.data() + start_); }

    /// False at the run's end.
    bool advance() {
        start_ += size_;
        if (start_ == block_.size() && next_ == end_) {
            return false;
        }
        require(sizeof(Sizes));
        size_ = Sizes::at(block_.data() + start_).whole();
        require(size_);
        key_ = key_at(block_.data() + start_);
        return true;
    }

private:
    void require(size_t bytes) {
        if (block_.size() - start_ >= bytes) {
            return;
        }
        block_.erase(0, start_);
        start_ = 0;
        const size_t kept = block_.size();
        const size_t wanted = std::min<uint64_t>(std::max(bytes, block_bytes) - kept, end_ - next_);
        block_.resize(kept + wanted);
        in_->seekg(static_cast<std::streamoff>(next_));
        in_->read(block_.data() + kept, static_cast<std::streamsize>(wanted));
        if (!*in_ || block_.size() < bytes) {
            fail("read", *file_);
        }
        next_ += wanted;
    }

    std::ifstream* in_;
    const std::filesystem::path* file_;
    uint64_t next_;
    uint64_t end_;
    Bytes block_;
    size_t start_ = 0;
    size_t size_ = 0;
    BytesView key_;
};

/// Restores a heap with the lowest first, whose first element may have grown.
template <typename Less>
void sift_down(std::vector<Run*>& heap, Less is_less) {
    for (size_t at = 0, child = 1; child < heap.size(); at = child, child = (2 * at) + 1) {
        child += child + 1 < heap.size() && is_less(heap[child + 1], heap[child]) ? 1 : 0;
        if (!is_less(heap[child], heap[at])) {
            return;
        }
        std::swap(heap[child], heap[at]);
    }
}

}  // namespace

ExternalSort::ExternalSort(std::filesystem::path file, size_t memory_bytes)
    : file_(std::move(file)), memory_bytes_(memory_bytes) {
    // Pages that are never touched cost nothing, and growing would need both sizes at once.
    buffer_.reserve(memory_bytes);
    entries_.reserve(memory_bytes / (sizeof(Entry) + sizeof(Sizes)));
}

void ExternalSort::add(BytesView key, std::optional<BytesView> value) {
    const Sizes sizes{static_cast<uint32_t>(key.size()),
                      value ? static_cast<uint32_t>(value->size()) : no_value};
    if (buffer_.size() + sizes.whole() + (entries_.size() * sizeof(Entry)) > memory_bytes_) {
        spill();
    }
    std::array<uint64_t, 2> head{};
    std::ranges::copy(key.substr(0, sizeof head), reinterpret_cast<char*>(head.data()));
    entries_.push_back({__builtin_bswap64(head[0]), __builtin_bswap64(head[1]), buffer_.size()});
    buffer_.append(reinterpret_cast<const char*>(&sizes), sizeof sizes);
    buffer_.append(key).append(value.value_or(""));
}

bool ExternalSort::is_full() const {
    return runs() >= std::clamp<size_t>(memory_bytes_ / block_bytes, 2, 64);
}

void ExternalSort::drain(const std::function<void(BytesView encoded)>& take) {
    const char* const base = buffer_.data();
    std::ranges::sort(entries_, [base](const Entry& left, const Entry& right) {
        if (left.high != right.high || left.low != right.low) {
            return left.high != right.high ? left.high < right.high : left.low < right.low;
        }
        const int order = key_at(base + left.offset).compare(key_at(base + right.offset));
        return order != 0 ? order < 0 : left.offset > right.offset;
    });
    constexpr size_t look_ahead = 8;
    std::optional<BytesView> last;
    for (size_t i = 0; i < entries_.size(); ++i) {
        __builtin_prefetch(base + entries_[std::min(i + look_ahead, entries_.size() - 1)].offset);
        const char* const entry = base + entries_[i].offset;
        if (const BytesView key = key_at(entry); key != last) {
            take({entry, Sizes::at(entry).whole()});
            last = key;
        }
    }
    buffer_.clear();
    entries_.clear();
}

void ExternalSort::spill() {
    if (entries_.empty()) {
        return;
    }
    std::ofstream out(file_, std::ios::binary | std::ios::app);
    uint64_t end = run_ends_.empty() ? 0 : run_ends_.back();
    Bytes block;
    const auto write = [&] {
        out.write(block.data(), static_cast<std::streamsize>(block.size()));
        end += block.size();
        block.clear();
    };
    drain([&](BytesView encoded) {
        if (block.append(encoded).size() >= block_bytes) {
            write();
        }
    });
    write();
    out.close();
    if (!out) {
        fail("write", file_);
    }
    run_ends_.push_back(end);
}

void ExternalSort::merge(const Visitor& visit) {
    if (run_ends_.empty()) {
        drain([&](BytesView entry) { visit(key_at(entry.data()), value_at(entry.data())); });
        return;
    }
    spill();
    Bytes().swap(buffer_);
    std::vector<Entry>().swap(entries_);

    std::ifstream in(file_, std::ios::binary);
    std::vector<Run> runs;
    std::vector<Run*> heap;
    runs.reserve(run_ends_.size());
    heap.reserve(run_ends_.size());
    for (size_t i = 0; i < run_ends_.size(); ++i) {
        heap.push_back(&runs.emplace_back(in, file_, i == 0 ? 0 : run_ends_[i - 1], run_ends_[i]));
        heap.back()->advance();
    }
    // Of equal keys, that of the latest run comes first.
    const auto is_less = [](const Run* left, const Run* right) {
        const int order = left->key().compare(right->key());
        return order != 0 ? order < 0 : left > right;
    };
    std::ranges::sort(heap, is_less);
    Bytes last;
    for (bool is_first = true; !heap.empty(); is_first = false) {
        Run& lowest = *heap.front();
        if (is_first || lowest.key() != last) {
            last = lowest.key();
            visit(last, lowest.value());
        }
        if (!lowest.advance()) {
            heap.front() = heap.back();
            heap.pop_back();
        }
        sift_down(heap, is_less);
    }
}

}  // namespace weir
