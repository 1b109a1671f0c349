#include "state/sorted_files.h"

#include <atomic>

#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>

#include "core/text.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

fs::path loads_folder(const RocksFolder& folder) {
    return fs::path(folder.path) / "loading";
}

}  // namespace

SortedFiles::SortedFiles(rocksdb::DB& database, const RocksFolder& folder, Use use)
    : database_(database), folder_(folder), use_(use) {
    static std::atomic<uint64_t> loads = 0;
    scratch_ = loads_folder(folder) / concat(++loads);
    // Through RocksDB, so that a failure counts as one of the database.
    check(database.GetEnv()->CreateDirIfMissing(scratch_.parent_path()));
    check(database.GetEnv()->CreateDirIfMissing(scratch_));
}

SortedFiles::~SortedFiles() {
    writer_.reset();
    std::error_code ignored;
    fs::remove_all(scratch_, ignored);
}

void SortedFiles::add(BytesView prefix, BytesView key, std::optional<BytesView> value) {
    constexpr uint64_t file_bytes = uint64_t{64} << 20U;
    if (!writer_) {
        open_file();
    }
    const size_t size = prefix.size() + key.size();
    if (size > key_.size()) {
        key_.resize(size);
    }
    copy_bytes(copy_bytes(key_.data(), prefix), key);
    const rocksdb::Slice stored(key_.data(), size);
    check(value ? writer_->Put(stored, *value) : writer_->Delete(stored));
    if (use_ == Use::Load && writer_->FileSize() >= file_bytes) {
        close_file();
    }
}

void SortedFiles::ingest() {
    if (writer_) {
        close_file();
    }
    if (files_.empty()) {
        return;
    }
    // Else a crash could keep the files and lose an earlier write, such as whose prefix this is.
    check(database_.Flush({}));
    rocksdb::IngestExternalFileOptions options;
    options.move_files = true;
    options.write_global_seqno = false;
    check(database_.IngestExternalFile(files_, options));
}

void SortedFiles::check(const rocksdb::Status& status) const {
    if (!status.ok()) {
        check_rocks(status, folder_, "write");
    }
}

void SortedFiles::open_file() {
    rocksdb::Options options = database_.GetOptions();
    // A hash index in each block takes a tenth of a restore, and saves a lookup little.
    auto table = *options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
    table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinarySearch;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    if (use_ == Use::Commit) {
        options.bottommost_compression = rocksdb::kNoCompression;
    }
    // The disk writes while the file is made, and not all of it at the end.
    rocksdb::EnvOptions writing;
    writing.bytes_per_sync = uint64_t{1} << 20U;
    writer_ = std::make_unique<rocksdb::SstFileWriter>(writing, options, nullptr, false);
    check(writer_->Open(files_.emplace_back(scratch_ / concat(files_.size(), ".sst"))));
}

void SortedFiles::close_file() {
    check(writer_->Finish());
    writer_.reset();
}

void remove_unfinished_files(const RocksFolder& folder) {
    std::error_code ignored;
    fs::remove_all(loads_folder(folder), ignored);
}

}  // namespace weir
