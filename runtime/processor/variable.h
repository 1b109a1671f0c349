#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "functions/lua/converter.h"
#include "functions/routine.h"
#include "runtime/processor/key_state.h"

namespace weir::processor {

/// What a task's variables share.
struct VariableContext {
    KeyState& state;
    /// The suffix of the next element of any list, so that an append reads nothing.
    int64_t& next_element;
    /// False in `on_start` and `on_stop`.
    bool has_key = false;
    /// Is reset for each call of the user's code.
    Arena scratch;

    /// Throws DataError if there is no key.
    KeyState& keyed();
};

/// A state variable, as `ctx.state.name`.
class Variable {
public:
    Variable(const StateVariable& declared, VariableContext& context);

    const std::string& name() const { return name_; }

    /// Pushes the object with its methods. This one must not move afterwards.
    void push(lua_State* lua);
    /// Gives it the whole value, array or map at that place of the stack. With nil it is cleared.
    void assign(lua_State* lua, int index);

private:
    struct Entry {
        BytesView suffix;
        BytesView value;
    };

    // The methods in Lua.
    int exists(lua_State* lua);
    int clear(lua_State* lua);
    int set(lua_State* lua);
    int get_value(lua_State* lua);
    int values(lua_State* lua);
    int append(lua_State* lua);
    int append_list(lua_State* lua);
    int get_entry(lua_State* lua);
    int contains_key(lua_State* lua);
    int put_entry(lua_State* lua);
    int remove_entry(lua_State* lua);
    int keys(lua_State* lua);
    int iterator(lua_State* lua);

    Value read(lua_State* lua, int index, const lua::Converter& converter);
    /// Refuses NULL among a list's elements.
    Row read_elements(lua_State* lua, int index);
    BytesView map_suffix(Value key);
    BytesView map_suffix(lua_State* lua);
    int push_stored(lua_State* lua, BytesView suffix);
    /// NULL erases.
    void write(lua_State* lua, BytesView suffix, Value value);
    void append_elements(lua_State* lua, Row elements);
    /// Copied into the scratch arena.
    std::vector<Entry> entries(lua_State* lua);
    void push_keys(lua_State* lua, const std::vector<Entry>& entries);
    void push_values(lua_State* lua, const std::vector<Entry>& entries);

    const StateVariable& declared_;
    VariableContext& context_;
    std::string name_;
    /// "the state total", and "a key of the state seen".
    std::string what_;
    std::string key_what_;
    lua::Converter element_;
    lua::Converter key_;
    lua::Converter whole_;
    Bytes suffix_;
    Bytes value_;
};

}  // namespace weir::processor
