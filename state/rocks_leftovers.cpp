#include "state/rocks_leftovers.h"

#include <algorithm>

#include <rocksdb/db.h>

namespace weir {

void compact_between(rocksdb::DB& database, const RocksFolder& folder, std::vector<Bytes> prefixes,
                     std::atomic<bool>& stop) {
    rocksdb::CompactRangeOptions options;
    options.exclusive_manual_compaction = false;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    options.canceled = &stop;

    // No varint is that long, so this is past every store.
    constexpr size_t past_longest_varint = 11;
    prefixes.emplace_back(past_longest_varint, '\xff');
    std::ranges::sort(prefixes);
    Bytes from = "\x01";
    for (const Bytes& to : prefixes) {
        const rocksdb::Range gap(from, to);
        uint64_t bytes = 0;
        if (from < to && !stop) {
            check_rocks(database.GetApproximateSizes(&gap, 1, &bytes), folder, "read");
        }
        if (bytes != 0) {
            const rocksdb::Status status = database.CompactRange(options, &gap.start, &gap.limit);
            if (!status.IsManualCompactionPaused()) {
                check_rocks(status, folder, "write");
            }
        }
        from = prefix_end(to);
    }
}

}  // namespace weir
