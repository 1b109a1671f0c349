#include "runtime/processor/script.h"

#include <algorithm>
#include <cmath>

#include "core/log.h"
#include "core/text.h"
#include "core/utf8.h"
#include "runtime/processor/lua_object.h"
#include "runtime/query_counters.h"

namespace weir::processor {
namespace {

Type key_type(const plan::Process& process) {
    return process.key.size() == 1 ? process.key.front().type : Type::structure(process.key);
}

int64_t whole_number_at(lua_State* lua, int index, std::string_view what) {
    int is_whole = 0;
    const lua_Integer number = lua_tointegerx(lua, index, &is_whole);
    if (lua_type(lua, index) != LUA_TNUMBER || is_whole == 0 || number < 0) {
        throw DataError(concat(what, " must be a whole number that is not negative"));
    }
    return number;
}

/// `make` locks the query's counters, so it is asked once for each name.
template <typename Instrument, typename Make>
Instrument* instrument(std::map<std::string, Instrument*, std::less<>>& known,
                       std::string_view name, const Make& make) {
    const auto found = known.find(name);
    return found != known.end() ? found->second
                                : known.emplace(name, &make(std::string(name))).first->second;
}

}  // namespace

Script::Script(const plan::Process& process, TaskContext& task, KeyState& state, Timers& timers,
               int64_t& next_element)
    : process_(process),
      task_(task),
      timers_(timers),
      context_{.state = state, .next_element = next_element},
      rows_(process.columns, process.routine->body, "on_row"),
      initial_rows_(process.initial_columns, process.routine->body, "on_initial_state"),
      key_(key_type(process)),
      result_(process.routine->result),
      sandbox_(*process.routine, task.settings(), [this](lua_State* lua) { open(lua); }) {
    for (const StateVariable& declared : process.routine->state) {
        variables_.emplace_back(declared, context_);
    }
}

Script::~Script() {
    try {
        if (is_started_ && on_stop_) {
            sandbox_.run([&](lua_State* lua) { call_without_key(lua, on_stop_); });
        }
    } catch (const std::exception& error) {
        task_.counters().count_bad(concat("on_stop failed: ", error.what()));
    }
}

void Script::start() {
    if (is_started_) {
        return;
    }
    try {
        sandbox_.run([](lua_State* /*lua*/) {});
    } catch (const DataError& error) {
        throw Error(concat("the processor cannot start: ", error.what()));
    }
    is_started_ = true;
}

void Script::open(lua_State* lua) {
    lua_call(lua, 0, 0);
    const std::optional<int> on_row = lua::keep_function(lua, "on_row");
    if (!on_row) {
        throw DataError("it defines no function on_row");
    }
    on_row_ = *on_row;
    on_timer_ = lua::keep_function(lua, "on_timer");
    on_initial_state_ = lua::keep_function(lua, "on_initial_state");
    on_stop_ = lua::keep_function(lua, "on_stop");
    rows_.open(lua);
    initial_rows_.open(lua);
    push_context(lua);
    ctx_ = luaL_ref(lua, LUA_REGISTRYINDEX);
    call_without_key(lua, lua::keep_function(lua, "on_start"));
}

void Script::push_context(lua_State* lua) {
    lua_newtable(lua);
    add_method<&Script::emit>(lua, "emit", *this);
    add_method<&Script::set_event_timer>(lua, "set_timer", *this);
    add_method<&Script::set_clock_timer>(lua, "set_clock_timer", *this);
    add_method<&Script::delete_timer>(lua, "delete_timer", *this);
    add_method<&Script::list_timers>(lua, "list_timers", *this);
    add_method<&Script::count>(lua, "count", *this);
    add_method<&Script::observe>(lua, "observe", *this);
    add_method<&Script::log>(lua, "log", *this);

    lua_newtable(lua);
    for (Variable& variable : variables_) {
        variable.push(lua);
        lua_setfield(lua, -2, variable.name().c_str());
    }
    seal(lua, "ctx.state");
    lua_setfield(lua, -2, "state");

    // What changes with each call is made only when it is asked for.
    lua_newtable(lua);
    lua_pushlightuserdata(lua, this);
    lua_pushcclosure(lua, lua::native<field>, 1);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    seal(lua, "ctx");
}

void Script::push_hook(lua_State* lua, int hook) const {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, hook);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, ctx_);
}

void Script::call_without_key(lua_State* lua, std::optional<int> hook) {
    occasion_ = {.now = task_.clock().now()};
    context_.has_key = false;
    counts_.clear();
    observations_.clear();
    if (hook) {
        push_hook(lua, *hook);
        lua_call(lua, 1, 0);
        publish_metrics();
    }
}

template <typename Work>
void Script::call(const Occasion& occasion, const Work& work) {
    context_.state.begin({occasion.key, process_.key.size()}, occasion.now);
    timers_.begin();
    emitted_.clear();
    counts_.clear();
    observations_.clear();
    fires_on_clock_.reset();
    sandbox_.run([&](lua_State* lua) {
        // Only here, since a run may first open a new interpreter and call `on_start`.
        occasion_ = occasion;
        context_.has_key = true;
        context_.scratch.reset();
        work(lua);
    });
    context_.state.commit();
    timers_.commit();
    publish_metrics();
}

void Script::publish_metrics() {
    for (const auto& [counter, amount] : counts_) {
        *counter += amount;
    }
    for (const auto& [histogram, value] : observations_) {
        histogram->observe(value);
    }
    counts_.clear();
    observations_.clear();
}

void Script::on_row(const Occasion& occasion, const Value* row) {
    call(occasion, [&](lua_State* lua) {
        push_hook(lua, on_row_);
        rows_.push(lua, row);
        lua_call(lua, 2, 0);
    });
}

void Script::on_timer(const Occasion& occasion, std::string_view name, bool on_clock) {
    call(occasion, [&](lua_State* lua) {
        if (!on_timer_) {
            return;  // The code that set it has been replaced.
        }
        fires_on_clock_ = on_clock;
        push_hook(lua, *on_timer_);
        lua_pushlstring(lua, name.data(), name.size());
        lua_call(lua, 2, 0);
    });
}

void Script::on_initial_state(const Occasion& occasion, const Value* row) {
    call(occasion, [&](lua_State* lua) {
        if (on_initial_state_) {
            push_hook(lua, *on_initial_state_);
            initial_rows_.push(lua, row);
            lua_call(lua, 2, 0);
            return;
        }
        initial_rows_.push(lua, row);
        for (Variable& variable : variables_) {
            lua_getfield(lua, 1, variable.name().c_str());
            variable.assign(lua, 2);
            lua_settop(lua, 1);
        }
    });
}

int Script::field(lua_State* lua) {
    const Script& script = object_of<Script>(lua);
    const Occasion& occasion = script.occasion_;
    const std::string_view name = luaL_checkstring(lua, 2);
    const auto push_time = [&](int64_t time) {
        time == no_time ? lua_pushnil(lua) : lua_pushinteger(lua, time);
    };
    if (name == "time") {
        push_time(occasion.key != nullptr ? occasion.time : no_time);
    } else if (name == "clock") {
        push_time(occasion.now);
    } else if (name == "watermark") {
        push_time(occasion.watermark);
    } else if (name != "key") {
        throw DataError(concat("ctx has no ", name, ". It has key, time, watermark, clock, state, ",
                               "emit, set_timer, set_clock_timer, delete_timer, list_timers, ",
                               "count, observe and log"));
    } else if (occasion.key == nullptr) {
        lua_pushnil(lua);
    } else {
        const Row key(occasion.key, script.process_.key.size());
        script.key_.push(lua, key.size() == 1 ? key.front() : Value::structure(key));
    }
    return 1;
}

int Script::emit(lua_State* lua) {
    context_.keyed();
    if (lua_type(lua, 2) != LUA_TTABLE) {
        throw DataError("emit takes a table of the RETURNS columns, as in ctx:emit{total = 1}");
    }
    Arena& arena = *occasion_.arena;
    const size_t before = arena.used();
    const Row columns = result_.read(lua, 2, arena, "the emitted row").items();
    const size_t key_width = process_.key.size();
    auto* row = arena.make_array<Value>(key_width + columns.size() + 1);
    *std::ranges::copy(columns, std::copy_n(occasion_.key, key_width, row)).out =
        Value::bigint(occasion_.time);
    charge_for(lua, arena.used() - before);
    emitted_.push_back(row);
    return 0;
}

int Script::set_timer(lua_State* lua, bool on_clock) {
    const KeyState& state = context_.keyed();
    const std::string_view name = name_at(lua, 2, "a timer's name");
    int64_t time = whole_number_at(lua, 3, "a timer's time, in milliseconds,");
    if (!on_timer_) {
        throw DataError("a processor that sets timers must define on_timer(ctx, name)");
    }
    // Timers that make each other due would never let the task go on.
    if (fires_on_clock_ == on_clock && time <= occasion_.time) {
        throw DataError(concat("on_timer was called for ", occasion_.time,
                               ", and can only set a later timer, not one for ", time));
    }
    if (fires_on_clock_ == false && on_clock) {
        time = std::max(time, add_time(occasion_.now, 1));
    }
    charge_for(lua, state.key().size());
    timers_.set(name, on_clock, time);
    return 0;
}

int Script::delete_timer(lua_State* lua) {
    context_.keyed();
    lua_pushboolean(lua, timers_.remove(name_at(lua, 2, "a timer's name")) ? 1 : 0);
    return 1;
}

int Script::list_timers(lua_State* lua) {
    std::vector<std::pair<std::string, StoredTimer>> timers;
    charge_for(lua, 0);
    context_.keyed().scan(timers_id, [&](BytesView name, BytesView stored) {
        charge_for(lua, name.size());
        timers.emplace_back(name, StoredTimer::load(stored));
        return true;
    });
    std::ranges::sort(timers, {}, [](const auto& entry) {
        return std::pair(entry.second.time, std::string_view(entry.first));
    });
    lua_createtable(lua, static_cast<int>(timers.size()), 0);
    lua_Integer place = 0;
    for (const auto& [name, timer] : timers) {
        lua_createtable(lua, 0, 3);
        lua_pushlstring(lua, name.data(), name.size());
        lua_setfield(lua, -2, "name");
        lua_pushinteger(lua, timer.time);
        lua_setfield(lua, -2, "time");
        lua_pushboolean(lua, timer.on_clock ? 1 : 0);
        lua_setfield(lua, -2, "clock");
        lua_rawseti(lua, -2, ++place);
    }
    return 1;
}

int Script::count(lua_State* lua) {
    const std::string_view name = name_at(lua, 2, "a counter's name");
    const int64_t amount = lua_isnoneornil(lua, 3) ? 1 : whole_number_at(lua, 3, "a count");
    const auto make = [&](const std::string& own) -> Counter& {
        return task_.counters().user_counter(own);
    };
    counts_.emplace_back(instrument(counters_, name, make), amount);
    return 0;
}

int Script::observe(lua_State* lua) {
    const std::string_view name = name_at(lua, 2, "a histogram's name");
    if (lua_type(lua, 3) != LUA_TNUMBER || !std::isfinite(lua_tonumber(lua, 3))) {
        throw DataError("a histogram takes only finite numbers");
    }
    const auto make = [&](const std::string& own) -> Histogram& {
        return task_.counters().user_histogram(own);
    };
    observations_.emplace_back(instrument(histograms_, name, make), lua_tonumber(lua, 3));
    return 0;
}

int Script::log(lua_State* lua) {
    constexpr int64_t most_lines = 100;
    constexpr int64_t period = 10'000;
    constexpr size_t longest = 2000;
    const std::string_view text = name_at(lua, 2, "a line of the log");
    if (occasion_.now >= log_period_end_) {
        log_period_end_ = occasion_.now + period;
        logged_in_period_ = 0;
    }
    if (++logged_in_period_ <= most_lines) {
        logging::info("processor ", process_.routine->name, ": ",
                      utf8::repair(text.substr(0, longest)),
                      logged_in_period_ == most_lines ? " (its next lines may be left out)" : "");
    }
    return 0;
}

}  // namespace weir::processor
