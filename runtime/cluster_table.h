#pragma once

#include "runtime/local_table.h"

namespace weir {

/// Visits a table's rows within the bounds, from whichever servers have them. Throws Unavailable if
/// a partition that it needs stays out of reach for `weir.pull.wait.ms`, or is lost half read.
void read_cluster_table(Board& board, const plan::ReadState& read, KeyBounds bounds,
                        const Settings& settings, const RowsVisitor& visit);

}  // namespace weir
