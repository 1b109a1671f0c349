#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/logins.h"
#include "net/request.h"

namespace weir::net {

/// How a request has come in.
struct Entrance {
    bool is_loopback = false;
    bool is_encrypted = false;
};

struct AccessRules {
    LoginRules logins;
    std::string realm = "weir";
    /// Paths that can be read without a login. A `*` at the end stands for anything.
    std::vector<std::string> open_paths;
    /// The start of the paths that are for nodes alone. Empty if there are none.
    std::string node_paths;
    /// What a reader may request. Without it, nothing.
    std::function<bool(const Request&)> changes_nothing;

    /// The names that a loopback listener answers to, besides those of loopback itself.
    std::vector<std::string> hosts;
    /// The other origins whose pages may call, or "*", and what their preflights are told.
    std::vector<std::string> origins;
    std::string methods;
    std::string headers;
};

struct Admission {
    /// 0 lets the request through. Any other is the status of its answer.
    int status = 0;
    std::string reason;
    Caller caller;
    /// For the response, whoever writes it.
    Fields headers;
};

/// Decides from a request's head whether it reaches the handler. Any thread may call it.
class Gate {
public:
    /// Throws Error if the password file cannot be used.
    explicit Gate(AccessRules rules);

    /// None if a password must be checked, which is too slow for the network's thread.
    std::optional<Admission> admit_at_once(const Request& head, Entrance entrance);
    Admission admit(const Request& head, Entrance entrance);

private:
    std::optional<Admission> decide(const Request& head, Entrance entrance, bool may_wait);
    void check_host(const Request& head, Admission& admission) const;
    void check_origin(const Request& head, Entrance entrance, Admission& admission) const;
    void check_login(const Request& head, const Login& login, Admission& admission) const;
    bool is_for_nodes(const Request& head) const;
    bool is_open(const Request& head) const;

    AccessRules rules_;
    Logins logins_;
};

/// The host in a URL or a Host header, in lower case. An IPv6 address keeps its brackets.
std::string host_name(std::string_view address);

}  // namespace weir::net
