#pragma once

#include <cstdint>
#include <string>

#include "core/arena.h"
#include "core/value.h"
#include "functions/routine.h"
#include "planner/plan.h"

// A processor has two stores. In that of its state, which is an ExpiringStore, each value, list
// element, map entry and timer is an entry of its own. Its key is the row's key (`put_key`), the
// variable's id as a varint, and a suffix:
//
//     variable   suffix                             value
//     VALUE      none                               `put_element`
//     LIST       a number that only grows, ordered  `put_element`
//     MAP        the map's key (`put_key`)          `put_element`
//     timers     the timer's name                   `StoredTimer`
//
// The other store is the agenda: what is left to do, under keys that start with a `Section`.
namespace weir::processor {

/// The id that stands for a key's timers.
inline constexpr uint32_t timers_id = 0;

enum class Section : char {
    Backlog = 'B',      ///< a row's place in the queue
    ClockTimers = 'C',  ///< a time, the row's key and the timer's name
    EventTimers = 'E',  ///< the same
    InitialRows = 'I',  ///< the row's key
};

inline Bytes key_in(Section section) {
    return {static_cast<char>(section)};
}

inline std::string state_store(const plan::Process& process) {
    return process.store + "-state";
}

inline std::string agenda_store(const plan::Process& process) {
    return process.store + "-agenda";
}

/// The version of the variable's type, and the value.
void put_element(Bytes& out, const StateVariable& variable, Value value);
/// As the variable's present type. Its text points into `stored`.
Value read_element(BytesView stored, const StateVariable& variable, Arena& arena);

struct StoredTimer {
    bool on_clock = false;
    int64_t time = 0;
    /// Its time in the agenda, which may be earlier: a timer that each row puts off is moved there
    /// only when that time comes.
    int64_t filed_at = 0;

    void save(Bytes& out) const;
    static StoredTimer load(BytesView stored);
};

}  // namespace weir::processor
