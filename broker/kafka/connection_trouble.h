#pragma once

#include <string>
#include <string_view>

namespace weir::kafka {

/// librdkafka's report of a failed connection, without its guesses at the cause: they blame the
/// broker's version or the security settings for a broker that has only stalled or gone.
/// `has_answered` says that these settings have worked.
std::string plain_trouble(std::string_view report, bool has_answered);

}  // namespace weir::kafka
