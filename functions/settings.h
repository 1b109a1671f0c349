#pragma once

#include "core/settings.h"

namespace weir::setting {

inline const Setting collect_list_limit(
    SettingKind::Number,
    {.name = "ksql.functions.collect_list.limit",
     .fallback = "-1",
     .help =
         "The most values that COLLECT_LIST keeps for a group. A negative number sets no limit.",
     .scope = SettingScope::Query,
     .minimum = std::numeric_limits<int32_t>::min()});

inline const Setting collect_set_limit(
    SettingKind::Number,
    {.name = "ksql.functions.collect_set.limit",
     .fallback = "-1",
     .help = "The most values that COLLECT_SET keeps for a group. A negative number sets no limit.",
     .scope = SettingScope::Query,
     .minimum = std::numeric_limits<int32_t>::min()});

inline const Setting lua_max_instructions(
    SettingKind::Number,
    {.name = "weir.lua.max.instructions",
     .fallback = "10000000",
     .help = "The most instructions in one call of a Lua routine. Its library's work counts too.",
     .minimum = 1000,
     .maximum = 1'000'000'000'000});

inline const Setting lua_max_cpu_ms(
    SettingKind::Number, {.name = "weir.lua.max.cpu.ms",
                          .fallback = "2000",
                          .help = "The most processor time in one call of a Lua routine. It ends a "
                                  "call whose instructions are few but slow.",
                          .minimum = 10,
                          .maximum = 3'600'000});

inline const Setting lua_max_memory_bytes(
    SettingKind::Number,
    {.name = "weir.lua.max.memory.bytes",
     .fallback = "33554432",
     .help = "The most memory of one Lua interpreter. Each task has one for each use of a routine.",
     .minimum = 262'144});

}  // namespace weir::setting
