#pragma once

#include <optional>

#include "runtime/bad_record.h"
#include "runtime/checkpoint.h"

namespace weir {

/// What a task under ON_ERROR='FAIL' knows of the bad record ahead of it. It outlives the task,
/// which is closed and opened again on its way there (see halt_search.h).
struct Halt {
    struct Place {
        size_t input = 0;
        Position position;

        bool operator==(const Place&) const = default;
    };

    /// The bad record is among so many changes after the checkpoint.
    int64_t changes = 0;
    /// None until it is found.
    std::optional<BadRecord> record;
    /// None for a row that time caused, and no change. The task then stays at its checkpoint.
    std::optional<Place> before;
    /// All before it is committed, and people were told.
    bool is_reached = false;
};

}  // namespace weir
