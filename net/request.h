#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weir::net {

using Fields = std::vector<std::pair<std::string, std::string>>;

enum class Role : uint8_t {
    Reader,  ///< may change nothing
    Admin,
    Node,  ///< another server of the cluster
};

/// Where no one logs in, everyone is a nameless admin.
struct Caller {
    std::string name;
    Role role = Role::Admin;
};

struct Request {
    std::string method;
    /// Percent escapes are decoded here and in `parameters`.
    std::string path;
    Fields parameters;
    Fields headers;
    std::string body;
    /// Who the server has found the sender to be.
    Caller caller;

    /// Sets the path and parameters from "/path?a=b", or from an absolute URL.
    void set_target(std::string_view target);

    /// Ignores the name's case. Empty if there is none.
    std::string_view header(std::string_view name) const;
    std::optional<std::string_view> parameter(std::string_view name) const;

    bool wants_websocket() const;
};

}  // namespace weir::net
