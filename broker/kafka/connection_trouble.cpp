#include "broker/kafka/connection_trouble.h"

#include <algorithm>

#include "core/text.h"

namespace weir::kafka {

std::string plain_trouble(std::string_view report, bool has_answered) {
    // The first request on a connection asks for the broker's versions.
    const size_t guess = std::min(report.find("ApiVersionRequest failed"),
                                  report.find("Disconnected while requesting ApiVersion"));
    if (guess == std::string_view::npos) {
        return std::string(report);
    }
    const bool is_silent = report.find("Timed out", guess) != std::string_view::npos;
    return concat(report.substr(0, guess),
                  is_silent ? "the broker takes connections but does not answer"
                            : "the connection was closed before the broker answered",
                  has_answered ? "" : ". Check that security.protocol fits its listener");
}

}  // namespace weir::kafka
