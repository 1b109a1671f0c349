#include "state/disposable_rocks.h"

#include <filesystem>
#include <utility>

#include <rocksdb/db.h>

#include "core/error.h"
#include "core/log.h"

namespace weir {

DisposableRocks::DisposableRocks(RocksFolder folder, std::function<rocksdb::Options()> options)
    : folder_(std::move(folder)), options_(std::move(options)) {
    folder_.on_failure = [this](const std::string& message, bool is_damage) {
        note(message, is_damage);
    };
    open();
}

std::shared_ptr<rocksdb::DB> DisposableRocks::get() {
    const std::scoped_lock lock(mutex_);
    if (has_failed_) {
        if (database_.use_count() > 1) {
            throw Unavailable(failure().message);
        }
        database_.reset();
        open();
        logging::info(folder_.contents, " in ", folder_.path, " is open again");
    }
    return database_;
}

std::shared_ptr<rocksdb::DB> DisposableRocks::get_if_sound() {
    const std::scoped_lock lock(mutex_);
    return has_failed_ ? nullptr : database_;
}

void DisposableRocks::note(const std::string& message, bool is_damage) {
    const std::scoped_lock lock(failure_mutex_);
    if (is_damage || !failure_.is_damage) {
        failure_ = {message, is_damage};
    }
    has_failed_ = true;
}

DisposableRocks::Failure DisposableRocks::failure() {
    const std::scoped_lock lock(failure_mutex_);
    return failure_;
}

void DisposableRocks::open() {
    if (!failure().is_damage) {
        try {
            database_ = open_rocks(folder_, options_());
        } catch (const StorageError&) {
            if (!failure().is_damage) {
                throw;
            }
        }
    }
    if (!database_) {
        logging::warn(failure().message);
        // This takes RocksDB's lock, and removes no file but RocksDB's.
        if (std::error_code unknown; std::filesystem::exists(folder_.path, unknown)) {
            check_rocks(rocksdb::DestroyDB(folder_.path, options_()), folder_, "empty");
        }
        database_ = open_rocks(folder_, options_());
    }
    const std::scoped_lock lock(failure_mutex_);
    failure_ = {};
    has_failed_ = false;
}

}  // namespace weir
