#include "cli/load/row_spool.h"

#include <array>

namespace weir::cli::load {
namespace {

constexpr size_t batch_bytes = size_t{2} << 20U;
constexpr size_t batch_rows = 50'000;

/// Before each batch: the sizes of its rows and of its lines.
using Head = std::array<uint64_t, 2>;

std::string_view bytes_of(const uint64_t* numbers, size_t count) {
    return {reinterpret_cast<const char*>(numbers), count * sizeof(uint64_t)};
}

}  // namespace

void RowSpool::add(uint64_t line, std::string_view row) {
    last_.rows.append(row) += '\n';
    last_.lines.push_back(line);
    ++size_;
    if (last_.rows.size() >= batch_bytes || last_.lines.size() == batch_rows) {
        const Head head{last_.rows.size(), last_.lines.size()};
        file_.append(bytes_of(head.data(), head.size()));
        file_.append(last_.rows);
        file_.append(bytes_of(last_.lines.data(), last_.lines.size()));
        last_.rows.clear();
        last_.lines.clear();
    }
}

void RowSpool::for_each(const std::function<void(const Batch&)>& take) const {
    uint64_t offset = 0;
    const auto read = [&](void* out, size_t size) {
        file_.read(offset, out, size);
        offset += size;
    };
    Batch batch;
    while (offset < file_.size()) {
        Head head{};
        read(head.data(), sizeof(head));
        batch.rows.resize(head[0]);
        batch.lines.resize(head[1]);
        read(batch.rows.data(), batch.rows.size());
        read(batch.lines.data(), batch.lines.size() * sizeof(uint64_t));
        take(batch);
    }
    if (!last_.lines.empty()) {
        take(last_);
    }
}

}  // namespace weir::cli::load
