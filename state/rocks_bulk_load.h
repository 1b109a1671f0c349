#pragma once

#include <memory>

#include "state/bulk_load.h"
#include "state/rocks.h"

namespace weir {

/// Loads the keys that start with `prefix`. The folder outlives it.
std::unique_ptr<BulkLoad> make_bulk_load(std::shared_ptr<rocksdb::DB> database,
                                         const RocksFolder& folder, Bytes prefix,
                                         size_t memory_bytes);

}  // namespace weir
