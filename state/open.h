#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "state/state_database.h"

namespace weir {

struct StateOptions {
    /// The most that memtables, the block cache and the stores' caches of clean entries share. They
    /// start with less, and grow with the state on disk.
    size_t memory_bytes = size_t{32} << 20U;
    /// The longest that a write stays in RocksDB's memory alone, where a crash loses it.
    int64_t flush_delay_ms = 10'000;
};

/// Opens the state in the folder `path`, creates both if they are missing, and empties it if it is
/// damaged. Throws StorageError, with the way out, if another server holds it or it is too new.
std::unique_ptr<StateDatabase> open_state_database(const std::string& path,
                                                   const StateOptions& options = {});

}  // namespace weir
