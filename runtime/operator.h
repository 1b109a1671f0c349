#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/arena.h"
#include "core/clock.h"
#include "core/settings.h"
#include "runtime/change.h"
#include "state/state_store.h"

namespace weir {

/// One step of a task. Only the task's thread calls it. The arena that each call gets is reset when
/// the call into the task's first operator returns, and with it go the changes' values.
///
/// How changes are cut into batches must never show in the results.
class Operator {
public:
    virtual ~Operator() = default;

    /// Processes the changes, which it may overwrite, and pushes its results to the next operator.
    virtual void push(Changes changes, Arena& arena) = 0;

    /// Called between batches and a few times a second, upstream operators first. Does a bounded
    /// part of what time or a large fan-out has left to do, and returns true if more remains. Until
    /// then the task takes no input, but it may commit.
    virtual bool work(Arena& /*arena*/) { return false; }

    /// Called before each commit, upstream operators first. Moves all that the operator holds in
    /// memory into its stores, its notes and the next operator.
    virtual void flush(Arena& /*arena*/) {}
};

/// An operator with two inputs. `push` takes the left one.
class Join : public Operator {
public:
    virtual void push_right(Changes changes, Arena& arena) = 0;
};

enum class StoreKind : uint8_t {
    Plain,
    /// Each key starts with a segment of time (see segments.h), and only whole segments expire.
    Segmented,
};

/// What a task gives its operators. It outlives them.
class TaskContext {
public:
    virtual ~TaskContext() = default;

    /// For an operator's constructor, which must not use the store yet: it is restored afterwards.
    virtual StateStore& store(const std::string& name, StoreKind kind) = 0;

    /// A few bytes that are committed with the task, for times and counters. Empty at first. An
    /// operator reads its note in its constructor, and writes it in `flush`.
    virtual Bytes& note(const std::string& name) = 0;

    /// Asks for a commit, for an operator whose `work` changed something.
    virtual void mark_dirty() = 0;

    virtual const Settings& settings() const = 0;
    virtual const Clock& clock() const = 0;

    /// The query shows this as why it cannot go on, for as long as the caller keeps it.
    virtual void show_wait(const std::shared_ptr<const std::string>& /*cause*/) {}

    virtual void count_late(int64_t rows) = 0;
    /// Counts and logs a row that could not be evaluated or written.
    virtual void count_bad(std::string_view cause) = 0;
};

}  // namespace weir
