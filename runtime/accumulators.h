#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planner/plan.h"
#include "runtime/change.h"
#include "runtime/expression.h"

namespace weir {

/// The aggregates of one query, whose states lie side by side in `size()` bytes for each group. An
/// aggregate that fails on a row leaves it out, and the failure goes to `on_failure`.
class Accumulators {
public:
    using FailureHandler = std::function<void(std::string_view cause, const Change& change)>;

    Accumulators(std::span<const plan::AggregateCall> calls, const Settings& settings,
                 FailureHandler on_failure);

    size_t size() const { return size_; }
    size_t count() const { return calls_.size(); }
    bool is_combinable() const;
    bool is_commutative() const;

    void initialize(char* states);
    void destroy(char* states);
    /// These add the row of one of GroupBy's changes, and take back its previous row.
    void add(char* states, const Change& change);
    void remove(char* states, const Change& change);
    /// Adds the rows of a combined change, as the later ones.
    void merge(char* states, const Change& change);
    /// Adds another session's rows, which may have arrived before or between these.
    void interleave(char* states, BytesView saved, const Change& cause);
    /// A result that fails stays as it was, and the cause is returned.
    std::optional<std::string> results(const char* states, Value* out, Arena& arena);
    /// From now on, the result of a user's aggregate is its saved state.
    void defer_routines() { defers_routines_ = true; }
    /// Puts NULLs in the place of those states, for a row that is shown to the user.
    void hide_routines(Value* results) const;
    /// Turns those states among a row's results into results, or NULL if they fail.
    std::optional<std::string> finish_routines(Value* results, Arena& arena);
    size_t heap_bytes(const char* states) const;

    /// Each state with its length. Loading leaves any further aggregate as it was initialized.
    void save(const char* states, Bytes& out);
    void load(char* states, BytesView saved);

    /// Initialized states, for as long as it lives. One at a time for each `memory`.
    class Scoped {
    public:
        Scoped(Accumulators& accumulators, std::vector<uint64_t>& memory);
        ~Scoped() { accumulators_.destroy(states_); }
        Scoped(const Scoped&) = delete;
        Scoped& operator=(const Scoped&) = delete;

        char* get() const { return states_; }

    private:
        Accumulators& accumulators_;
        char* states_;
    };

private:
    struct Call {
        Aggregator function;
        size_t first_argument;
        size_t offset;
        std::optional<size_t> filter;
        bool is_ranked;
        bool is_routine;

        bool admits(const Value* row) const { return !filter || row[*filter].as_bool(); }
        /// For a ranked call, whose arguments in each change are those of the group's best row.
        void replace(char* states, const Value* row) const;
    };

    template <typename Action>
    void for_each_guarded(const Change& change, Action action);

    std::vector<Call> calls_;
    size_t size_ = 0;
    /// Each value must then reach the task that knows whether it is new.
    bool has_distinct_ = false;
    bool defers_routines_ = false;
    FailureHandler on_failure_;
    std::vector<uint64_t> merging_;
    Bytes saving_;
};

}  // namespace weir
