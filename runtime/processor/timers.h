#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "runtime/processor/key_state.h"
#include "runtime/processor/state_layout.h"

namespace weir::processor {

/// The timers of one clock in the agenda, in order. It keeps the first of them in memory, so that
/// looking for one that is due reads nothing.
class TimerQueue {
public:
    TimerQueue(StateStore& agenda, Section section);

    /// The key of the first, if its time is at or before `time`.
    std::optional<BytesView> first_by(int64_t time);
    void add(const Bytes& key);
    void remove(const Bytes& key);

private:
    void load();

    StateStore& agenda_;
    /// All the keys below `loaded_to_`.
    std::set<Bytes> first_;
    Bytes loaded_to_;
    Bytes end_;
};

/// A task's timers. Those that the user's code changes are of the key that `state` has begun.
class Timers {
public:
    struct Due {
        const Value* key = nullptr;
        std::string_view name;
        int64_t time = 0;
    };

    Timers(KeyState& state, StateStore& agenda, size_t key_width);

    /// Takes the place of any timer with that name.
    void set(std::string_view name, bool on_clock, int64_t time);
    /// False if there was none.
    bool remove(std::string_view name);

    /// As those of KeyState, and with them.
    void begin() { changes_.clear(); }
    void commit();

    bool has_due(bool on_clock, int64_t time) { return queue(on_clock).first_by(time).has_value(); }
    /// Removes the first timer, for which `has_due` was true, and copies it into the arena. None if
    /// it turns out to have been put off.
    std::optional<Due> take_first(bool on_clock, int64_t now, Arena& arena);

private:
    struct Filing {
        Bytes key;
        bool on_clock = false;
        bool is_added = false;
    };

    TimerQueue& queue(bool on_clock) { return on_clock ? clock_ : event_; }
    std::optional<StoredTimer> find(std::string_view name);
    void store(std::string_view name, const StoredTimer& timer);
    void file(std::string_view name, const StoredTimer& timer, bool is_added);

    KeyState& state_;
    size_t key_width_;
    TimerQueue event_;
    TimerQueue clock_;
    std::vector<Filing> changes_;
    Bytes value_;
};

}  // namespace weir::processor
