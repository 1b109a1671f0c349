#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace weir {

/// The parts of a URI as java.net.URI finds them. They point into the text, and are still encoded.
struct Uri {
    std::optional<std::string_view> scheme;
    std::optional<std::string_view> host;
    std::optional<int32_t> port;
    std::optional<std::string_view> path;
    std::optional<std::string_view> query;
    std::optional<std::string_view> fragment;

    /// A text that is not a URI has none of the parts.
    static Uri parse(std::string_view text);
};

}  // namespace weir
