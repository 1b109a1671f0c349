#include "state/rocks_bulk_load.h"

#include <rocksdb/db.h>

#include "state/external_sort.h"
#include "state/rocks_reading.h"
#include "state/sorted_files.h"

namespace weir {
namespace {

/// The files of one load do not overlap, so into an empty store they go to the last level, and
/// cause no compaction that would hold up the commits of other queries.
class RocksBulkLoad final : public BulkLoad {
public:
    RocksBulkLoad(std::shared_ptr<rocksdb::DB> database, const RocksFolder& folder, Bytes prefix,
                  size_t memory_bytes)
        : database_(std::move(database)),
          folder_(folder),
          prefix_(std::move(prefix)),
          files_(*database_, folder, SortedFiles::Use::Load),
          sort_(files_.scratch() / "runs", memory_bytes) {}

    void add(BytesView key, std::optional<BytesView> value) override { sort_.add(key, value); }

    bool is_full() const override { return sort_.is_full(); }

    void finish() override {
        const bool needs_tombstones = !is_store_empty();
        sort_.merge([&](BytesView key, std::optional<BytesView> value) {
            if (value || needs_tombstones) {
                files_.add(prefix_, key, value);
            }
        });
        files_.ingest();
    }

private:
    bool is_store_empty() const {
        RangeCursor cursor(*database_, folder_, {}, prefix_);
        cursor.seek({}, {});
        return !cursor.valid();
    }

    std::shared_ptr<rocksdb::DB> database_;
    const RocksFolder& folder_;
    Bytes prefix_;
    SortedFiles files_;
    ExternalSort sort_;
};

}  // namespace

std::unique_ptr<BulkLoad> make_bulk_load(std::shared_ptr<rocksdb::DB> database,
                                         const RocksFolder& folder, Bytes prefix,
                                         size_t memory_bytes) {
    return std::make_unique<RocksBulkLoad>(std::move(database), folder, std::move(prefix),
                                           memory_bytes);
}

}  // namespace weir
