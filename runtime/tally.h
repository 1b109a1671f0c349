#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>

namespace weir {

/// Counts rows by a time at which something will happen to them all, for the metrics. It is in
/// memory only, so it knows nothing of the rows from before its task was opened.
class Tally {
public:
    void add(int64_t time, int64_t rows) {
        // Most rows are of the latest time.
        if (!rows_.empty() && std::prev(rows_.end())->first == time) {
            std::prev(rows_.end())->second += rows;
        } else {
            rows_[time] += rows;
        }
        total_ += rows;
    }

    int64_t total() const { return total_; }

    /// Forgets the times before `bound`, and visits the count of each. To stay small it does so
    /// early for the oldest of very many.
    template <typename Visitor>
    void take_before(int64_t bound, Visitor visit) {
        constexpr size_t most_times = 2048;
        while (!rows_.empty() && (rows_.begin()->first < bound || rows_.size() > most_times)) {
            const int64_t rows = rows_.extract(rows_.begin()).mapped();
            total_ -= rows;
            visit(rows);
        }
    }

private:
    std::map<int64_t, int64_t> rows_;
    int64_t total_ = 0;
};

}  // namespace weir
