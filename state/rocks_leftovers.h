#pragma once

#include <atomic>
#include <vector>

#include "core/bytes.h"
#include "state/rocks.h"

namespace weir {

/// Frees the files of dropped stores, which lie between those that have the `prefixes`. RocksDB
/// would else keep them until other writes happen to compact them. Returns early once `stop` is
/// set.
void compact_between(rocksdb::DB& database, const RocksFolder& folder, std::vector<Bytes> prefixes,
                     std::atomic<bool>& stop);

}  // namespace weir
