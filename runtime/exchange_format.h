#pragma once

#include <utility>
#include <vector>

#include "core/arena.h"
#include "planner/plan.h"
#include "runtime/watermark.h"

// The value of a repartition record is a format version, any number of changes, and then any number
// of lane marks. Packing them spares each change the Kafka client's cost for a record.
namespace weir::exchange {

using Marks = std::vector<std::pair<int32_t, LaneMark>>;

void start_record(Bytes& out);
/// The change's lane is the partition of the task that sends it.
void put_change(Bytes& out, const Change& change, const plan::Shape& shape);
void put_mark(Bytes& out, int32_t lane, const LaneMark& mark);

/// The changes point into `record` and the arena. Throws StorageError.
void read_record(BytesView record, const plan::Shape& shape, Arena& arena,
                 std::vector<Change>& changes, Marks& marks);

}  // namespace weir::exchange
