#include "runtime/processor/timers.h"

#include <utility>

#include "core/value_codec.h"
#include "runtime/change.h"

namespace weir::processor {
namespace {

constexpr size_t loaded_at_once = 256;

}  // namespace

TimerQueue::TimerQueue(StateStore& agenda, Section section)
    : agenda_(agenda), loaded_to_(key_in(section)), end_(prefix_end(loaded_to_)) {}

std::optional<BytesView> TimerQueue::first_by(int64_t time) {
    if (first_.empty() && loaded_to_ != end_) {
        load();
    }
    if (first_.empty()) {
        return std::nullopt;
    }
    const BytesView key = *first_.begin();
    return ByteReader(key.substr(1)).ordered() <= time ? std::optional(key) : std::nullopt;
}

void TimerQueue::load() {
    const Bytes from = std::exchange(loaded_to_, end_);
    agenda_.scan(from, end_, [&](BytesView key, BytesView /*value*/) {
        if (first_.size() == loaded_at_once) {
            loaded_to_ = key;
            return false;
        }
        first_.emplace_hint(first_.end(), key);
        return true;
    });
}

void TimerQueue::add(const Bytes& key) {
    agenda_.put(key, "");
    if (key < loaded_to_) {
        first_.insert(key);
        if (first_.size() > 2 * loaded_at_once) {
            loaded_to_ = std::move(first_.extract(std::prev(first_.end())).value());
        }
    }
}

void TimerQueue::remove(const Bytes& key) {
    agenda_.erase(key);
    first_.erase(key);
}

Timers::Timers(KeyState& state, StateStore& agenda, size_t key_width)
    : state_(state),
      key_width_(key_width),
      event_(agenda, Section::EventTimers),
      clock_(agenda, Section::ClockTimers) {}

void Timers::set(std::string_view name, bool on_clock, int64_t time) {
    const std::optional<StoredTimer> old = find(name);
    if (old && old->on_clock == on_clock && old->filed_at <= time) {
        store(name, {on_clock, time, old->filed_at});
        return;
    }
    const StoredTimer timer{on_clock, time, time};
    store(name, timer);
    if (old) {
        file(name, *old, false);
    }
    file(name, timer, true);
}

bool Timers::remove(std::string_view name) {
    const std::optional<StoredTimer> old = find(name);
    if (old) {
        state_.erase(timers_id, name);
        file(name, *old, false);
    }
    return old.has_value();
}

void Timers::commit() {
    for (const auto& [key, on_clock, is_added] : changes_) {
        is_added ? queue(on_clock).add(key) : queue(on_clock).remove(key);
    }
    changes_.clear();
}

std::optional<Timers::Due> Timers::take_first(bool on_clock, int64_t now, Arena& arena) {
    const Bytes filed(queue(on_clock).first_by(end_of_time).value_or(""));
    queue(on_clock).remove(filed);
    ByteReader in(filed);
    in.byte();
    const int64_t time = in.ordered();
    const Value* key = read_key(in, key_width_, arena);
    const std::string_view name = arena.copy(in.rest());

    state_.begin({key, key_width_}, now);
    begin();
    const std::optional<StoredTimer> timer = find(name);
    const bool is_due = timer && timer->time == time;
    if (is_due) {
        state_.erase(timers_id, name);
    } else if (timer) {
        const StoredTimer moved{on_clock, timer->time, timer->time};
        store(name, moved);
        file(name, moved, true);
    }
    state_.commit();
    commit();
    return is_due ? std::optional(Due{key, name, time}) : std::nullopt;
}

std::optional<StoredTimer> Timers::find(std::string_view name) {
    const std::optional<BytesView> stored = state_.get(timers_id, name);
    return stored ? std::optional(StoredTimer::load(*stored)) : std::nullopt;
}

void Timers::store(std::string_view name, const StoredTimer& timer) {
    value_.clear();
    timer.save(value_);
    state_.put(timers_id, name, value_, std::nullopt);
}

void Timers::file(std::string_view name, const StoredTimer& timer, bool is_added) {
    Bytes key = key_in(timer.on_clock ? Section::ClockTimers : Section::EventTimers);
    put_ordered(key, timer.filed_at);
    key.append(state_.key()).append(name);
    changes_.push_back({std::move(key), timer.on_clock, is_added});
}

}  // namespace weir::processor
