#pragma once

#include <map>
#include <string>
#include <vector>

#include "broker/record.h"

namespace weir {

/// Where a task goes on in one input.
struct Position {
    Offset offset{};
    /// The changes of that record that are done. A repartition's record holds many.
    uint32_t skip = 0;

    bool operator==(const Position&) const = default;
};

/// What the broker knows of one store.
struct StoreCheckpoint {
    /// No record before `offset` belongs to `segment` or a later one.
    struct Mark {
        int64_t segment = 0;
        Offset offset{};
    };

    /// Counts the commits that changed the store. Local state with the same count is up to date.
    int64_t commits = 0;
    /// The changelog reaches at least this far.
    Offset logged_to{};
    /// The changelog before this holds expired keys only.
    Offset needed_from{};
    Bytes expired_below;
    std::vector<Mark> marks;
};

/// What a task writes to its slot in each commit, all by name.
struct Checkpoint {
    std::map<std::string, Position> positions;
    std::map<std::string, StoreCheckpoint> stores;
    std::map<std::string, Bytes> notes;

    Bytes save() const;
    static Checkpoint load(BytesView saved);
};

}  // namespace weir
