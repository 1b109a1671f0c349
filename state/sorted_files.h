#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "state/rocks.h"

namespace rocksdb {
class SstFileWriter;
}

namespace weir {

/// Writes in key order, which reach RocksDB as files and never pass through a memtable. Destroying
/// it before `ingest` discards them. The database and the folder outlive it.
class SortedFiles {
public:
    enum class Use : uint8_t {
        /// Files that sink as far as they can, and stay there.
        Load,
        /// One file, as a flush would make it, since it is soon written again.
        Commit,
    };

    SortedFiles(rocksdb::DB& database, const RocksFolder& folder, Use use);
    SortedFiles(const SortedFiles&) = delete;
    SortedFiles& operator=(const SortedFiles&) = delete;
    ~SortedFiles();

    /// A folder that is removed with it.
    const std::filesystem::path& scratch() const { return scratch_; }

    /// No value erases the key.
    void add(BytesView prefix, BytesView key, std::optional<BytesView> value);
    /// Makes the writes durable and visible, all at once, and those before the call durable too.
    void ingest();

private:
    void check(const rocksdb::Status& status) const;
    void open_file();
    void close_file();

    rocksdb::DB& database_;
    const RocksFolder& folder_;
    Use use_;
    std::filesystem::path scratch_;
    std::vector<std::string> files_;
    std::unique_ptr<rocksdb::SstFileWriter> writer_;
    Bytes key_;
};

/// Removes the files that a crash has left before they were ingested.
void remove_unfinished_files(const RocksFolder& folder);

}  // namespace weir
