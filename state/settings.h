#pragma once

#include "core/settings.h"

namespace weir::setting {

inline const Setting state_flush_interval(
    SettingKind::Number,
    {.name = "weir.state.flush.interval.ms",
     .fallback = "10000",
     .help = "The longest that committed state stays in memory alone. After a crash, that much is "
             "replayed from the changelogs, and up to ten seconds more of a table that was "
             "catching up.",
     .minimum = 10,
     .maximum = 3'600'000});

}  // namespace weir::setting
