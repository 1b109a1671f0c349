#pragma once

#include <stop_token>

#include "broker/embedded/log.h"

namespace weir::embedded {

/// Whether enough has been written since the last compaction to pay for the next.
bool needs_compaction(const TopicPolicy& policy, const Extent& extent);

/// Drops records that a later one of the same key replaces, and tombstones that have had their
/// time. Offsets stay. With very many keys it does only a part, in bounded memory.
void compact(Log& log, PartitionId id, const TopicPolicy& policy, int64_t now,
             const std::stop_token& stop);

}  // namespace weir::embedded
