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

}  // namespace weir::setting
