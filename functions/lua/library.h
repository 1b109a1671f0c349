#pragma once

#include <string_view>

struct lua_State;

namespace weir::lua {

/// Opens the parts of Lua's standard library that reach nothing outside the interpreter, in forms
/// that cannot get round the sandbox's limits.
void open_library(lua_State* lua);

/// Puts `find`, `match`, `gmatch` and `gsub` into the table on the top of the stack. Lua's own can
/// backtrack for hours with no way to stop them, and these count their steps.
void add_pattern_functions(lua_State* lua);

/// The string at that place of the stack, valid while Lua holds it. A number there becomes one.
std::string_view text_at(lua_State* lua, int index);

}  // namespace weir::lua
