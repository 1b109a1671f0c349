#include "runtime/processor/variable.h"

#include <algorithm>

#include "core/text.h"
#include "core/value_codec.h"
#include "functions/lua/state_types.h"
#include "runtime/processor/lua_object.h"
#include "runtime/processor/state_layout.h"

namespace weir::processor {
namespace {

using Kind = StateVariable::Kind;

/// Its upvalues are the keys, the values, and how many of them it has given.
int next_entry(lua_State* lua) {
    const lua_Integer place = lua_tointeger(lua, lua_upvalueindex(3)) + 1;
    lua_pushinteger(lua, place);
    lua_replace(lua, lua_upvalueindex(3));
    lua_rawgeti(lua, lua_upvalueindex(1), place);
    lua_rawgeti(lua, lua_upvalueindex(2), place);
    return 2;
}

}  // namespace

KeyState& VariableContext::keyed() {
    if (!has_key) {
        throw DataError("on_start and on_stop have no key, and so no state, timers or results");
    }
    return state;
}

Variable::Variable(const StateVariable& declared, VariableContext& context)
    : declared_(declared),
      context_(context),
      name_(lua::name_in_lua(declared.name)),
      what_("the state " + name_),
      key_what_("a key of " + what_),
      element_(declared.type),
      key_(declared.key),
      whole_(whole_type(declared)) {}

void Variable::push(lua_State* lua) {
    lua_newtable(lua);
    add_method<&Variable::exists>(lua, "exists", *this);
    add_method<&Variable::clear>(lua, "clear", *this);
    if (declared_.kind == Kind::Value) {
        add_method<&Variable::get_value>(lua, "get", *this);
        add_method<&Variable::set>(lua, "set", *this);
        add_method<&Variable::set>(lua, "update", *this);
    } else if (declared_.kind == Kind::List) {
        add_method<&Variable::values>(lua, "get", *this);
        add_method<&Variable::set>(lua, "put", *this);
        add_method<&Variable::append>(lua, "append", *this);
        add_method<&Variable::append>(lua, "append_value", *this);
        add_method<&Variable::append_list>(lua, "append_list", *this);
    } else {
        add_method<&Variable::get_entry>(lua, "get", *this);
        add_method<&Variable::get_entry>(lua, "get_value", *this);
        add_method<&Variable::put_entry>(lua, "put", *this);
        add_method<&Variable::put_entry>(lua, "update_value", *this);
        add_method<&Variable::remove_entry>(lua, "remove", *this);
        add_method<&Variable::remove_entry>(lua, "remove_key", *this);
        add_method<&Variable::contains_key>(lua, "contains_key", *this);
        add_method<&Variable::keys>(lua, "keys", *this);
        add_method<&Variable::values>(lua, "values", *this);
        add_method<&Variable::iterator>(lua, "iterator", *this);
    }
    seal(lua, "ctx.state." + name_);
}

void Variable::assign(lua_State* lua, int index) {
    if (declared_.kind == Kind::Value) {
        write(lua, {}, read(lua, index, element_));
    } else if (declared_.kind == Kind::List) {
        const Row elements = read_elements(lua, index);
        clear(lua);
        append_elements(lua, elements);
    } else {
        const Value map = read(lua, index, whole_);
        clear(lua);
        const Row items = map.is_null() ? Row() : map.items();
        for (size_t i = 0; i < items.size(); i += 2) {
            write(lua, map_suffix(items[i]), items[i + 1]);
        }
    }
}

int Variable::exists(lua_State* lua) {
    bool found = false;
    if (declared_.kind == Kind::Value) {
        found = context_.keyed().get(declared_.id, {}).has_value();
    } else {
        context_.keyed().scan(declared_.id, [&](BytesView /*suffix*/, BytesView /*value*/) {
            found = true;
            return false;
        });
    }
    charge_for(lua, 0);
    lua_pushboolean(lua, found ? 1 : 0);
    return 1;
}

int Variable::clear(lua_State* lua) {
    if (declared_.kind == Kind::Value) {
        write(lua, {}, Value());
        return 0;
    }
    for (const Entry& entry : entries(lua)) {
        context_.state.erase(declared_.id, entry.suffix);
    }
    return 0;
}

int Variable::set(lua_State* lua) {
    lua_settop(lua, 2);
    assign(lua, 2);
    return 0;
}

int Variable::get_value(lua_State* lua) {
    return push_stored(lua, {});
}

int Variable::values(lua_State* lua) {
    push_values(lua, entries(lua));
    return 1;
}

int Variable::append(lua_State* lua) {
    lua_settop(lua, 2);
    const Value element = read(lua, 2, element_);
    if (element.is_null()) {
        throw DataError(concat(what_, " cannot hold nil"));
    }
    append_elements(lua, {&element, 1});
    return 0;
}

int Variable::append_list(lua_State* lua) {
    lua_settop(lua, 2);
    append_elements(lua, read_elements(lua, 2));
    return 0;
}

int Variable::get_entry(lua_State* lua) {
    return push_stored(lua, map_suffix(lua));
}

int Variable::contains_key(lua_State* lua) {
    const bool found = context_.keyed().get(declared_.id, map_suffix(lua)).has_value();
    lua_pushboolean(lua, found ? 1 : 0);
    return 1;
}

int Variable::put_entry(lua_State* lua) {
    const BytesView suffix = map_suffix(lua);
    write(lua, suffix, read(lua, 3, element_));
    return 0;
}

int Variable::remove_entry(lua_State* lua) {
    write(lua, map_suffix(lua), Value());
    return 0;
}

int Variable::keys(lua_State* lua) {
    push_keys(lua, entries(lua));
    return 1;
}

int Variable::iterator(lua_State* lua) {
    const std::vector<Entry> all = entries(lua);
    push_keys(lua, all);
    push_values(lua, all);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_entry, 3);
    return 1;
}

Value Variable::read(lua_State* lua, int index, const lua::Converter& converter) {
    const size_t before = context_.scratch.used();
    const Value value = converter.read(lua, index, context_.scratch, what_);
    charge_for(lua, context_.scratch.used() - before);
    return value;
}

Row Variable::read_elements(lua_State* lua, int index) {
    const Value list = read(lua, index, whole_);
    const Row elements = list.is_null() ? Row() : list.items();
    if (std::ranges::any_of(elements, &Value::is_null)) {
        throw DataError(concat(what_, " cannot hold nil"));
    }
    return elements;
}

BytesView Variable::map_suffix(Value key) {
    if (key.is_null()) {
        throw DataError(concat(key_what_, " cannot be nil"));
    }
    suffix_.clear();
    put_key(suffix_, {&key, 1});
    return suffix_;
}

BytesView Variable::map_suffix(lua_State* lua) {
    lua_settop(lua, 3);
    const BytesView suffix = map_suffix(key_.read(lua, 2, context_.scratch, key_what_));
    charge_for(lua, suffix.size());
    return suffix;
}

int Variable::push_stored(lua_State* lua, BytesView suffix) {
    const std::optional<BytesView> stored = context_.keyed().get(declared_.id, suffix);
    charge_for(lua, stored ? stored->size() : 0);
    element_.push(lua, stored ? read_element(*stored, declared_, context_.scratch) : Value());
    return 1;
}

void Variable::write(lua_State* lua, BytesView suffix, Value value) {
    KeyState& state = context_.keyed();
    if (value.is_null()) {
        // Erasing what is not there would still cost a record in the changelog.
        if (state.get(declared_.id, suffix)) {
            state.erase(declared_.id, suffix);
        }
        return;
    }
    value_.clear();
    put_element(value_, declared_, value);
    charge_for(lua, state.key().size() + suffix.size() + value_.size());
    state.put(declared_.id, suffix, value_, declared_.ttl);
}

void Variable::append_elements(lua_State* lua, Row elements) {
    for (const Value element : elements) {
        suffix_.clear();
        put_ordered(suffix_, context_.next_element++);
        write(lua, suffix_, element);
    }
}

std::vector<Variable::Entry> Variable::entries(lua_State* lua) {
    std::vector<Entry> found;
    charge_for(lua, 0);
    context_.keyed().scan(declared_.id, [&](BytesView suffix, BytesView value) {
        charge_for(lua, suffix.size() + value.size());
        found.push_back({context_.scratch.copy(suffix), context_.scratch.copy(value)});
        return true;
    });
    return found;
}

void Variable::push_keys(lua_State* lua, const std::vector<Entry>& entries) {
    lua_createtable(lua, static_cast<int>(entries.size()), 0);
    lua_Integer place = 0;
    for (const Entry& entry : entries) {
        ByteReader in(entry.suffix);
        key_.push(lua, *read_key(in, 1, context_.scratch));
        lua_rawseti(lua, -2, ++place);
    }
}

void Variable::push_values(lua_State* lua, const std::vector<Entry>& entries) {
    lua_createtable(lua, static_cast<int>(entries.size()), 0);
    lua_Integer place = 0;
    for (const Entry& entry : entries) {
        element_.push(lua, read_element(entry.value, declared_, context_.scratch));
        lua_rawseti(lua, -2, ++place);
    }
}

}  // namespace weir::processor
