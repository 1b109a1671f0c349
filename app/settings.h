#pragma once

#include "core/settings.h"

namespace weir::setting {

inline const Setting listeners(
    SettingKind::Text,
    {.name = "listeners",
     .fallback = "http://127.0.0.1:8088",
     .help = "The `http` and `https` URLs on which the REST API is served, with commas between."});

inline const Setting slow_client_timeout(
    SettingKind::Number,
    {.name = "weir.slow.client.timeout.ms",
     .fallback = "300000",
     .help = "How long a query stays paused for a client that does not read its rows, before it "
             "ends with an error.",
     .minimum = 1,
     .maximum = 604'800'000});

inline const Setting log_level(SettingKind::Text,
                               {.name = "weir.log.level",
                                .fallback = "info",
                                .help = "The least that is logged, on standard error.",
                                .choices = "debug|info|warn|error|off"});

}  // namespace weir::setting
