#pragma once

#include <cstdint>
#include <vector>

#include "runtime/operator.h"
#include "runtime/processor/state_layout.h"

namespace weir::processor {

/// Rows that the task has taken from its input but cannot process before a commit, in one section
/// of the agenda. They come out in the order of their names.
class WaitingRows {
public:
    WaitingRows(TaskContext& task, StateStore& agenda, Section section, const plan::Shape& shape);

    /// Takes the place of a row with that name. A tombstone only removes that.
    void put(BytesView name, const Change& change);
    /// The first row, in the arena, or null.
    const Change* first(Arena& arena);
    /// Removes the row that `first` gave.
    void pop();

private:
    TaskContext& task_;
    StateStore& agenda_;
    const plan::Shape& shape_;
    Bytes prefix_;
    Bytes end_;
    /// No row is below it.
    Bytes lowest_;
    Bytes value_;
    std::vector<Change> decoded_;
};

}  // namespace weir::processor
