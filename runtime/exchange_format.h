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

/// Names the sender, so that a join can read one lane and pass over the others. Only a record for
/// an aggregate holds other lanes too.
Bytes record_key(int32_t lane);

/// See `Change` for slices.
void start_record(Bytes& out, bool has_slices = false);
/// The change's lane is the partition of the task that sends it. Of its source record, FAIL needs
/// the place and a dead letter the contents too.
void put_change(Bytes& out, const Change& change, const plan::Shape& shape, plan::OnError on_error);
void put_mark(Bytes& out, int32_t lane, const LaneMark& mark);

/// The changes point into `record` and the arena. Throws StorageError.
void read_record(BytesView record, const plan::Shape& shape, Arena& arena,
                 std::vector<Change>& changes, Marks& marks);

}  // namespace weir::exchange
