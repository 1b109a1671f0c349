#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/value.h"
#include "planner/plan.h"

namespace weir {

struct Board;

/// Reads some columns of a table with no windows, for one key after another, and never waits: not
/// for a disk, a restore or another server. One thread uses it at a time.
class KeyLookup {
public:
    enum class Outcome : uint8_t {
        Found,
        NoRow,
        Unknown,  ///< the answer takes waiting, so a pull query must find it
    };

    virtual ~KeyLookup() = default;

    /// Sets `row` if it is found. It is valid until the next call.
    virtual Outcome find(Row key, Row& row) = 0;
};

/// The board outlives it.
std::unique_ptr<KeyLookup> make_key_lookup(Board& board, std::string query_id,
                                           std::vector<plan::Origin> columns);

}  // namespace weir
