#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace rocksdb {
class DB;
class Logger;
class Status;
struct Options;
}  // namespace rocksdb

// How weir opens any RocksDB. A caller includes RocksDB's headers and links it.
namespace weir {

/// What errors say about a database.
struct RocksFolder {
    std::string path;
    /// Such as "the state" or "the embedded log".
    std::string contents;
    /// A sentence that says what to do if it is damaged.
    std::string remedy;
    /// If set, it hears of each failure before that is thrown.
    std::function<void(const std::string& message, bool is_damage)> on_failure;
};

/// Every failure also comes back as a status, and on a full disk RocksDB 7.8 aborts in its own log.
std::shared_ptr<rocksdb::Logger> no_rocks_log();

/// Options for a database that stays within about `memory_bytes`, preallocates no disk, and runs
/// few threads. Memtables and the block cache share that budget.
rocksdb::Options rocks_options(size_t memory_bytes);

/// The size of one memtable under that budget.
size_t memtable_bytes(size_t memory_bytes);

/// Gives a database that was opened with those options another budget.
rocksdb::Status resize_rocks(rocksdb::DB& database, size_t memory_bytes);

/// Creates the folder and its parents if they are missing. Throws StorageError.
std::unique_ptr<rocksdb::DB> open_rocks(const RocksFolder& folder, const rocksdb::Options& options);

/// Throws StorageError unless the status is OK. `action` is a verb, such as "read" or "write".
void check_rocks(const rocksdb::Status& status, const RocksFolder& folder, std::string_view action);

}  // namespace weir
