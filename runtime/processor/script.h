#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/metrics.h"
#include "functions/lua/sandbox.h"
#include "runtime/operator.h"
#include "runtime/processor/row_table.h"
#include "runtime/processor/timers.h"
#include "runtime/processor/variable.h"

namespace weir::processor {

/// A processor's Lua code in one task, with the `ctx` that its functions get. A call has all its
/// effects, or throws DataError and has none.
class Script {
public:
    /// What a call is for. The arena takes the rows that it emits.
    struct Occasion {
        const Value* key = nullptr;
        int64_t time = 0;
        int64_t watermark = no_time;
        int64_t now = 0;
        Arena* arena = nullptr;
    };

    Script(const plan::Process& process, TaskContext& task, KeyState& state, Timers& timers,
           int64_t& next_element);
    /// Calls `on_stop`, if `start` has succeeded.
    ~Script();
    Script(const Script&) = delete;
    Script& operator=(const Script&) = delete;

    /// Runs the body and `on_start`, unless that is done. Throws Error, since no row is to blame.
    void start();

    void on_row(const Occasion& occasion, const Value* row);
    void on_timer(const Occasion& occasion, std::string_view name, bool on_clock);
    /// Without `on_initial_state`, each variable takes the column with its name.
    void on_initial_state(const Occasion& occasion, const Value* row);

    /// The last call's rows, as those of the Process step.
    const std::vector<const Value*>& emitted() const { return emitted_; }

private:
    template <typename Work>
    void call(const Occasion& occasion, const Work& work);
    void open(lua_State* lua);
    void push_context(lua_State* lua);
    void call_without_key(lua_State* lua, std::optional<int> hook);
    void push_hook(lua_State* lua, int hook) const;
    void publish_metrics();

    // The members of `ctx`.
    static int field(lua_State* lua);
    int emit(lua_State* lua);
    int set_event_timer(lua_State* lua) { return set_timer(lua, false); }
    int set_clock_timer(lua_State* lua) { return set_timer(lua, true); }
    int set_timer(lua_State* lua, bool on_clock);
    int delete_timer(lua_State* lua);
    int list_timers(lua_State* lua);
    int count(lua_State* lua);
    int observe(lua_State* lua);
    int log(lua_State* lua);

    const plan::Process& process_;
    TaskContext& task_;
    Timers& timers_;
    VariableContext context_;
    std::deque<Variable> variables_;
    RowTable rows_;
    RowTable initial_rows_;
    lua::Converter key_;
    lua::Converter result_;
    std::map<std::string, Counter*, std::less<>> counters_;
    std::map<std::string, Histogram*, std::less<>> histograms_;
    bool is_started_ = false;
    int64_t log_period_end_ = no_time;
    int64_t logged_in_period_ = 0;

    // Places in the interpreter's registry.
    int ctx_ = 0;
    int on_row_ = 0;
    std::optional<int> on_timer_;
    std::optional<int> on_initial_state_;
    std::optional<int> on_stop_;

    // Of the call in hand.
    Occasion occasion_;
    /// In `on_timer`, whether the timer is on the clock.
    std::optional<bool> fires_on_clock_;
    std::vector<const Value*> emitted_;
    std::vector<std::pair<Counter*, int64_t>> counts_;
    std::vector<std::pair<Histogram*, double>> observations_;

    // Last, since what it holds points to the rest.
    lua::Sandbox sandbox_;
};

}  // namespace weir::processor
