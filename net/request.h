#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weir::net {

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Request {
    std::string method;
    /// Percent escapes are decoded here and in `parameters`.
    std::string path;
    Fields parameters;
    Fields headers;
    std::string body;

    /// Sets the path and parameters from "/path?a=b", or from an absolute URL.
    void set_target(std::string_view target);

    /// Ignores the name's case. Empty if there is none.
    std::string_view header(std::string_view name) const;
    std::optional<std::string_view> parameter(std::string_view name) const;

    bool wants_websocket() const;
};

}  // namespace weir::net
