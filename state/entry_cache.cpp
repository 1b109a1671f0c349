#include "state/entry_cache.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

/// What a dirty entry takes in the list and the tree.
constexpr size_t ordering_bytes = 32;
constexpr size_t fewest_waiting_bytes = 32 * kilobyte;
constexpr size_t largest_inline_value = 48;
constexpr uint32_t last_commit = (1U << 24U) - 1;

}  // namespace

const StoredValue* EntryCache::read(const HashedKey& key) {
    CacheEntry* entry = index_.find(key);
    if (entry == nullptr) {
        return nullptr;
    }
    if (entry->read_in != round_) {
        entry->read_in = round_;
        ++reads_of_old_;
    }
    return &entry->value;
}

void EntryCache::remember(const HashedKey& key, std::optional<BytesView> value) {
    reads_of_old_ += value ? 1 : 0;
    const bool must_stay = is_dirty() || is_waiting_;
    if (must_stay && !fits_budget()) {
        return;
    }
    set(index_.find_or_add(key, [&] { return make_entry(key.bytes); }), value);
    if (!must_stay && !is_worth_keeping()) {
        forget();
    }
}

bool EntryCache::write(const HashedKey& written, const std::optional<BytesView>& value) {
    const BytesView key = written.bytes;
    const size_t bytes_before = bytes();
    const size_t entries_before = entries_;
    CacheEntry& entry = index_.find_or_add(written, [&] { return make_entry(key); });
    const bool may_be_new = !entry.value.get();
    const size_t capacity_before = entry.value.capacity();
    set(entry, value);
    if (entry.written_in >= unstored_since_) {
        unstored_bytes_ += entry.value.capacity() - capacity_before;
    }
    added_bytes_ += bytes() - bytes_before;
    if (entry.written_in == commit_) {
        return may_be_new;
    }
    const size_t listed_bytes = make_dirty(entry);
    if (entries_ != entries_before) {
        added_bytes_ += ordering_bytes;
    } else {
        (may_be_new ? added_bytes_ : rewritten_bytes_) += listed_bytes;
    }
    return may_be_new;
}

void EntryCache::add(BytesView key, BytesView value) {
    const size_t bytes_before = bytes();
    CacheEntry& entry = *make_entry(key);
    set(entry, value);
    make_dirty(entry);
    added_bytes_ += bytes() - bytes_before + ordering_bytes;
}

size_t EntryCache::make_dirty(CacheEntry& entry) {
    const size_t listed_bytes = ordering_bytes + entry.key_size + entry.value.capacity();
    if (entry.written_in < unstored_since_) {
        unstored_bytes_ += listed_bytes;
        if (is_waiting_) {
            waiting_.add(entry);
        }
    }
    entry.written_in = commit_;
    dirty_.add(entry);
    return listed_bytes;
}

CacheEntry* EntryCache::make_entry(BytesView key) {
    auto* entry = new (memory_->entries.allocate(sizeof(CacheEntry) + key.size()))
        CacheEntry{.key_size = static_cast<uint32_t>(key.size()), .read_in = round_};
    copy_bytes(reinterpret_cast<char*>(entry + 1), key);
    ++entries_;
    return entry;
}

void EntryCache::set(CacheEntry& entry, const std::optional<BytesView>& value) {
    const bool is_large = value && value->size() > largest_inline_value;
    entry.value.set(value, is_large ? memory_->large_values : memory_->entries);
}

void EntryCache::expire_below(BytesView bound) {
    dirty_.drop_below(bound);
    waiting_.drop_below(bound);
}

std::optional<StoreWrites> EntryCache::commit(Keeping keeping) {
    const bool stays = keeping != Keeping::Nothing && commit_ != last_commit && is_worth_keeping();
    std::optional<StoreWrites> writes;
    if (!stays || keeping != Keeping::Waiting || !goes_on_waiting()) {
        // If they are held, they keep the memory of the other entries too.
        writes = {.entries = (is_waiting_ ? waiting_ : dirty_).take(),
                  .memory = memory_,
                  .bytes = std::max(is_waiting_ ? unstored_bytes_ : dirty_bytes(),
                                    keeping != Keeping::Nothing ? 0 : memory_->used())};
        is_waiting_ = false;
        unstored_since_ = commit_ + 1;
        unstored_bytes_ = 0;
        waiting_claim_.set(0);
    }
    if (is_waiting_) {
        // The next commit will be as large, and fresh pages are dear.
        dirty_.clear();
    } else {
        dirty_ = {};
    }
    added_bytes_ = rewritten_bytes_ = 0;
    ++commit_;
    if (!stays) {
        forget();
    }
    return writes;
}

bool EntryCache::goes_on_waiting() {
    if (dirty_bytes() < fewest_waiting_bytes) {
        return false;
    }
    if (!std::exchange(is_waiting_, true)) {
        waiting_ = std::exchange(dirty_, {});
    }
    // For the one write to RocksDB that they will be.
    waiting_claim_.set(unstored_bytes_);
    return !waiting_claim_.is_too_large();
}

bool EntryCache::fits_budget() {
    if (const auto held = static_cast<int64_t>(bytes()); held > charged_) {
        // In steps, so that workers seldom touch the counter that they share.
        const int64_t more = held - charged_ + 4096;
        if (charged_ + more > free_bytes_ - more) {
            return false;
        }
        charged_ += more;
        free_bytes_ -= more;
    }
    return charged_ <= free_bytes_;
}

/// It may double again if an eighth of what it had was read while it last did so.
bool EntryCache::is_worth_keeping() {
    if (!fits_budget()) {
        return false;
    }
    if (bytes() < megabyte || entries_ < 2 * entries_before_round_) {
        return true;
    }
    ++round_;
    return 8 * std::exchange(reads_of_old_, 0) >= std::exchange(entries_before_round_, entries_);
}

void EntryCache::forget() {
    memory_ = std::make_shared<EntryMemory>();
    index_ = {};
    commit_ = unstored_since_ = 1;
    entries_ = entries_before_round_ = reads_of_old_ = 0;
    free_bytes_ += std::exchange(charged_, 0);
}

}  // namespace weir
