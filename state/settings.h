#pragma once

#include "core/settings.h"

namespace weir::setting {

inline const Setting state_memory(
    SettingKind::Number,
    {.name = "weir.state.memory.bytes",
     .fallback = "33554432",
     .help = "The memory in which committed state is cached and waits to be written to disk. Raise "
             "it when joins or aggregates read many more keys than fit.",
     .minimum = 1 << 20});

}  // namespace weir::setting
