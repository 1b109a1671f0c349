#include "state/rocks.h"

#include <algorithm>
#include <filesystem>

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>
#include <rocksdb/write_buffer_manager.h>
#if ROCKSDB_MAJOR >= 8
#include <rocksdb/advanced_cache.h>
#endif

#include "core/error.h"
#include "core/text.h"

namespace weir {
namespace {

std::string named(const RocksFolder& folder) {
    return concat(folder.contents, " in ", folder.path);
}

[[noreturn]] void fail(const RocksFolder& folder, const std::string& message, bool is_damage) {
    if (folder.on_failure) {
        folder.on_failure(message, is_damage);
    }
    throw StorageError(message);
}

[[noreturn]] void throw_damaged(const RocksFolder& folder, std::string_view cause) {
    fail(folder, concat(named(folder), " is damaged (", cause, "). ", folder.remedy), true);
}

/// RocksDB tells most I/O errors apart only in words.
bool says(const rocksdb::Status& status, std::string_view words) {
    return status.IsIOError() && status.ToString().find(words) != std::string::npos;
}

rocksdb::CompressionType cheap_compression() {
    const auto supported = rocksdb::GetSupportedCompressions();
    const bool has_lz4 = std::ranges::count(supported, rocksdb::kLZ4Compression) > 0;
    return has_lz4 ? rocksdb::kLZ4Compression : rocksdb::kNoCompression;
}

rocksdb::BlockBasedTableOptions table_options(std::shared_ptr<rocksdb::Cache> cache) {
    rocksdb::BlockBasedTableOptions table;
    table.block_cache = std::move(cache);
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    // Indexes and filters count against the budget, in pieces that a small cache can hold.
    table.cache_index_and_filter_blocks = true;
    table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
    table.partition_filters = true;
    // Every read asks each of the few newest files.
    table.metadata_cache_options.partition_pinning = rocksdb::PinningTier::kFlushedAndSimilar;
    table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
    return table;
}

/// Without its CURRENT file, RocksDB would start afresh and delete the data that is there.
void check_not_orphaned(const RocksFolder& folder) {
    const std::filesystem::path path(folder.path);
    if (std::filesystem::exists(path / "CURRENT")) {
        return;
    }
    for (const auto& file : std::filesystem::directory_iterator(path)) {
        if (file.path().extension() == ".sst") {
            throw_damaged(folder, "its file CURRENT is missing");
        }
    }
}

class NoLog final : public rocksdb::Logger {
public:
    NoLog() : Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}

    using Logger::Logv;
    void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

}  // namespace

std::shared_ptr<rocksdb::Logger> no_rocks_log() {
    return std::make_shared<NoLog>();
}

/// One memtable fills while another is flushed, which leaves a third to the block cache.
size_t memtable_bytes(size_t memory_bytes) {
    return std::min(memory_bytes / 3, size_t{32} << 20U);
}

rocksdb::Options rocks_options(size_t memory_bytes) {
    constexpr int shard_bits = 2;
    auto cache = rocksdb::NewLRUCache(memory_bytes, shard_bits);

    rocksdb::Options options;
    options.create_if_missing = true;
    options.write_buffer_size = memtable_bytes(memory_bytes);
    options.write_buffer_manager =
        std::make_shared<rocksdb::WriteBufferManager>(memory_bytes / 3 * 2, cache);
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table_options(cache)));
    options.compression = cheap_compression();
    options.level_compaction_dynamic_level_bytes = true;

    options.allow_fallocate = false;
    options.max_open_files = 256;
    options.max_background_jobs = 2;
    options.max_file_opening_threads = 1;
    options.enable_write_thread_adaptive_yield = false;

    options.info_log = no_rocks_log();
    options.max_manifest_file_size = size_t{8} << 20U;
    options.stats_dump_period_sec = 0;
    options.stats_persist_period_sec = 0;
    return options;
}

rocksdb::Status resize_rocks(rocksdb::DB& database, size_t memory_bytes) {
    const rocksdb::Options options = database.GetOptions();
    options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>()->block_cache->SetCapacity(
        memory_bytes);
    options.write_buffer_manager->SetBufferSize(memory_bytes / 3 * 2);
    return database.SetOptions({{"write_buffer_size", concat(memtable_bytes(memory_bytes))}});
}

std::unique_ptr<rocksdb::DB> open_rocks(const RocksFolder& folder,
                                        const rocksdb::Options& options) {
    try {
        std::filesystem::create_directories(folder.path);
        check_not_orphaned(folder);
    } catch (const std::filesystem::filesystem_error& error) {
        throw StorageError(concat("cannot keep ", named(folder), ": ", error.code().message(),
                                  ". Set weir.data.dir to a folder that this user can write."));
    }

    std::unique_ptr<rocksdb::DB> database;
#if ROCKSDB_MAJOR >= 10
    const rocksdb::Status status = rocksdb::DB::Open(options, folder.path, &database);
#else
    rocksdb::DB* opened = nullptr;
    const rocksdb::Status status = rocksdb::DB::Open(options, folder.path, &opened);
    database.reset(opened);
#endif

    if (says(status, "While lock file") || says(status, "lock hold by current process")) {
        throw StorageError(
            concat("another server is using ", named(folder),
                   ". Stop it, or give this one its own weir.data.dir or ksql.streams.state.dir."));
    }
    check_rocks(status, folder, "open");
    return database;
}

void check_rocks(const rocksdb::Status& status, const RocksFolder& folder,
                 std::string_view action) {
    if (status.ok()) {
        return;
    }
    // A table file's footer has no checksum, and a wrong one sends reads to impossible places.
    if (status.IsCorruption() || says(status, "No such file") || says(status, "While pread")) {
        throw_damaged(folder, status.ToString());
    }
    const bool is_full =
        status.IsNoSpace() || says(status, "File too large") || says(status, "uota exceeded");
    fail(folder,
         concat("cannot ", action, " ", named(folder), ": ", status.ToString(),
                is_full ? ". Free some space on that disk." : ""),
         false);
}

}  // namespace weir
