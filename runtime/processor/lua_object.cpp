#include "runtime/processor/lua_object.h"

#include <algorithm>
#include <vector>

#include "core/text.h"
#include "core/utf8.h"

namespace weir::processor {
namespace {

std::string_view what_of(lua_State* lua) {
    return lua_tostring(lua, lua_upvalueindex(1));
}

int refuse_member(lua_State* lua) {
    const std::string name = luaL_tolstring(lua, 2, nullptr);
    std::vector<std::string> members;
    for (lua_pushnil(lua); lua_next(lua, 1) != 0; lua_pop(lua, 1)) {
        members.emplace_back(lua_tostring(lua, -2));
    }
    std::ranges::sort(members);
    throw DataError(concat(what_of(lua), " has no ", name, ". It has ",
                           members.empty() ? "nothing" : join(members, ", ")));
}

int refuse_assignment(lua_State* lua) {
    throw DataError(concat("cannot assign to ", what_of(lua), ".", luaL_tolstring(lua, 2, nullptr),
                           ". State is changed by its methods, such as set"));
}

void set_refusal(lua_State* lua, const char* event, lua_CFunction refuse, const std::string& what) {
    lua_pushlstring(lua, what.data(), what.size());
    lua_pushcclosure(lua, refuse, 1);
    lua_setfield(lua, -2, event);
}

}  // namespace

void seal(lua_State* lua, const std::string& what) {
    const int members = lua_gettop(lua);
    if (lua_getmetatable(lua, members) == 0) {
        lua_newtable(lua);
        set_refusal(lua, "__index", lua::native<refuse_member>, what);
        lua_setmetatable(lua, members);
    }
    lua_settop(lua, members);
    lua_newuserdatauv(lua, 0, 0);
    lua_newtable(lua);
    lua_pushvalue(lua, members);
    lua_setfield(lua, -2, "__index");
    set_refusal(lua, "__newindex", lua::native<refuse_assignment>, what);
    lua_pushboolean(lua, 0);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    lua_replace(lua, members);
}

std::string_view name_at(lua_State* lua, int index, std::string_view what) {
    if (lua_type(lua, index) != LUA_TSTRING) {
        throw DataError(concat(what, " must be a string, not ", luaL_typename(lua, index)));
    }
    size_t size = 0;
    const char* text = lua_tolstring(lua, index, &size);
    const std::string_view name(text, size);
    charge_for(lua, size);
    if (!utf8::is_valid(name)) {
        throw DataError(concat(what, " is not UTF-8"));
    }
    return name;
}

}  // namespace weir::processor
