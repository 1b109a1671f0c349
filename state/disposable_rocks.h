#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "state/rocks.h"

namespace weir {

/// A RocksDB whose contents can be made again. After any failure that `check_rocks` has seen for
/// its folder, it is opened anew, as after a crash. If it is damaged, it is emptied first. Any
/// thread may call it.
class DisposableRocks {
public:
    /// Throws StorageError if it can neither open the folder nor empty it.
    DisposableRocks(RocksFolder folder, std::function<rocksdb::Options()> options);
    DisposableRocks(const DisposableRocks&) = delete;
    DisposableRocks& operator=(const DisposableRocks&) = delete;

    const RocksFolder& folder() const { return folder_; }
    bool has_failed() const { return has_failed_; }

    /// After a failure it throws Unavailable for as long as anyone holds an earlier result, and
    /// StorageError for as long as opening fails.
    std::shared_ptr<rocksdb::DB> get();
    /// Null after a failure.
    std::shared_ptr<rocksdb::DB> get_if_sound();

private:
    struct Failure {
        std::string message;
        bool is_damage = false;
    };

    void note(const std::string& message, bool is_damage);
    Failure failure();
    void open();

    RocksFolder folder_;
    std::function<rocksdb::Options()> options_;
    std::atomic<bool> has_failed_ = false;
    /// Of its own, since opening reports failures too.
    std::mutex failure_mutex_;
    Failure failure_;
    std::mutex mutex_;
    std::shared_ptr<rocksdb::DB> database_;
};

}  // namespace weir
