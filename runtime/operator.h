#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/arena.h"
#include "core/clock.h"
#include "core/settings.h"
#include "runtime/bad_row.h"
#include "runtime/change.h"
#include "runtime/turn.h"
#include "state/state_store.h"

namespace weir {

class ExpiringStore;
class QueryCounters;
namespace plan {
struct Topic;
}

/// One step of a task. Only the task's thread calls it. The arena that each call gets is reset when
/// the call into the task's first operator returns, and with it go the changes' values.
///
/// How changes are cut into batches must never show in the results.
class Operator {
public:
    virtual ~Operator() = default;

    /// Processes the changes, which it may overwrite, and pushes its results to the next operator.
    virtual void push(Changes changes, Arena& arena) = 0;

    /// Goes on with the changes that `push` has kept as a backlog, until the turn is over. It is
    /// called downstream operators first, so that no backlog grows. While any is left the task
    /// takes no input, and calls no `work`.
    virtual void resume(Arena& /*arena*/) {}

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
    /// As `store`, for one whose entries expire `ttl` milliseconds after their last write.
    ExpiringStore& expiring_store(const std::string& name, int64_t ttl);
    /// An expiring store, or with no TTL a plain one: `task.keyed_store(name, step.state_ttl)`.
    StateStore& keyed_store(const std::string& name, std::optional<int64_t> ttl);

    /// A few bytes that are committed with the task, for times and counters. Empty at first. An
    /// operator reads its note in its constructor, and writes it in `flush`.
    virtual Bytes& note(const std::string& name) = 0;

    Turn& turn() { return turn_; }

    /// Asks for a commit, for an operator whose `work` changed something.
    virtual void mark_dirty() = 0;
    /// Tells that `push` has left something for `work`, so the task is not done even if it commits.
    virtual void expect_work() {}
    /// The task has taken all its input, and no more will come.
    virtual bool has_read_all() const { return false; }
    /// It has taken all the input that there is for now.
    virtual bool is_caught_up() const { return false; }

    virtual const Settings& settings() const = 0;
    virtual const Clock& clock() const = 0;
    /// Where `weir test` has moved the watermark of all the task's sources, or else `no_time`.
    virtual int64_t manual_watermark() const { return no_time; }

    /// The query shows this as why it cannot go on, for as long as the caller keeps it.
    virtual void show_wait(const std::shared_ptr<const std::string>& /*cause*/) {}

    virtual void count_late(int64_t rows) = 0;
    /// An operator that writes to the topic of a LATE ROWS stream, in the task's transaction. The
    /// caller flushes it. Null for a task that writes no topics.
    virtual std::unique_ptr<Operator> open_late_topic(const plan::Topic& /*topic*/,
                                                      const plan::Shape& /*shape*/) {
        return nullptr;
    }
    /// The query's metrics. An operator takes the instruments that it needs in its constructor.
    virtual QueryCounters& counters() = 0;

    /// Does with the row what ON_ERROR says. The operator then goes on with the next one.
    virtual void reject(const BadRow& bad) = 0;
    /// Whether a row is left out when an expression fails on it, rather than given a NULL.
    virtual bool drops_bad_rows() const { return false; }

    /// The most bytes of a row in a store or a repartition.
    size_t most_row_bytes() const { return most_row_bytes_; }
    /// Rejects the change if what would be kept of it is larger.
    bool has_room(size_t bytes, const Change& change, const plan::Shape& shape) {
        if (bytes > most_row_bytes_) [[unlikely]] {
            reject_as_too_large(bytes, change, shape);
            return false;
        }
        return true;
    }

protected:
    /// Erases a bounded part of what has expired. True if more remains.
    bool sweep_stores();
    bool has_expiring_stores() const { return !expiring_stores_.empty(); }

    size_t most_row_bytes_ = SIZE_MAX;

private:
    void reject_as_too_large(size_t bytes, const Change& change, const plan::Shape& shape);

    std::vector<std::shared_ptr<ExpiringStore>> expiring_stores_;
    Turn turn_;
};

}  // namespace weir
