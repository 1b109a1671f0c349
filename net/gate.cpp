#include "net/gate.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace weir::net {
namespace {

constexpr int unauthorized = 401;
constexpr int forbidden = 403;

void refuse(Admission& admission, int status, std::string reason) {
    admission.status = status;
    admission.reason = std::move(reason);
}

bool has(const std::vector<std::string>& list, std::string_view entry) {
    return std::ranges::find(list, entry) != list.end();
}

/// Names that no one else's DNS can point elsewhere and then here.
bool is_own_name(std::string_view name) {
    return (name.starts_with("127.") &&
            name.find_first_not_of("0123456789.") == std::string_view::npos) ||
           name == "localhost" || name.ends_with(".localhost") || name == "[::1]" ||
           name == "0.0.0.0" || name.empty();
}

}  // namespace

std::string host_name(std::string_view address) {
    if (const size_t scheme = address.find("://"); scheme != std::string_view::npos) {
        address.remove_prefix(scheme + 3);
    }
    const size_t end =
        address.starts_with('[') ? address.find(']') + 1 : address.find_first_of(":/");
    return to_lower(address.substr(0, end == 0 ? std::string_view::npos : end));
}

Gate::Gate(AccessRules rules) : rules_(std::move(rules)), logins_(rules_.logins) {
    for (std::string& host : rules_.hosts) {
        host = host_name(host);
    }
    for (std::string& origin : rules_.origins) {
        origin = to_lower(origin.substr(0, origin.find_last_not_of('/') + 1));
    }
}

std::optional<Admission> Gate::admit_at_once(const Request& head, Entrance entrance) {
    return decide(head, entrance, false);
}

Admission Gate::admit(const Request& head, Entrance entrance) {
    return decide(head, entrance, true).value();
}

std::optional<Admission> Gate::decide(const Request& head, Entrance entrance, bool may_wait) {
    Admission admission;
    if (entrance.is_loopback) {
        check_host(head, admission);
    }
    if (admission.status == 0) {
        check_origin(head, entrance, admission);
    }
    const LoginRules& logins = rules_.logins;
    const bool needs_login =
        !logins.password_file.empty() || (!logins.node_password.empty() && is_for_nodes(head));
    if (admission.status != 0 || !needs_login) {
        return admission;
    }
    const std::string_view authorization = head.header("Authorization");
    std::optional<Login> login = Login{};
    if (!authorization.empty()) {
        login = may_wait ? logins_.check(authorization) : logins_.recall(authorization);
    } else if (is_open(head)) {
        login = Login{Login::Outcome::Accepted, {.role = Role::Reader}};
    }
    if (!login) {
        return std::nullopt;
    }
    check_login(head, *login, admission);
    return admission;
}

/// A page that has pointed its own name at 127.0.0.1 is of the same origin, but for this.
void Gate::check_host(const Request& head, Admission& admission) const {
    const std::string name = host_name(head.header("Host"));
    if (!is_own_name(name) && !has(rules_.hosts, name) && !has(rules_.hosts, "*")) {
        refuse(admission, forbidden,
               concat("This server listens on loopback, and does not answer to the Host ", name,
                      ". If a proxy sends that name, add it to weir.http.allowed.hosts."));
    }
}

/// A browser sends a plain POST, and opens a WebSocket, for any page and without asking first.
void Gate::check_origin(const Request& head, Entrance entrance, Admission& admission) const {
    const std::string origin = to_lower(head.header("Origin"));
    if (origin.empty()) {
        return;
    }
    const std::string host = to_lower(head.header("Host"));
    // A plain listener may be behind a proxy that does the TLS.
    if (origin == "https://" + host || (!entrance.is_encrypted && origin == "http://" + host)) {
        return;
    }
    if (has(rules_.origins, origin)) {
        admission.headers = {{"Access-Control-Allow-Origin", origin},
                             {"Access-Control-Allow-Credentials", "true"},
                             {"Vary", "Origin"}};
    } else if (has(rules_.origins, "*")) {
        admission.headers = {{"Access-Control-Allow-Origin", "*"}};
    } else {
        refuse(admission, forbidden,
               concat("A page from ", origin,
                      " may not call this server, unless access.control.allow.origin lists it."));
        return;
    }
    if (head.method == "OPTIONS" && !head.header("Access-Control-Request-Method").empty()) {
        admission.status = 200;
        admission.headers.emplace_back("Access-Control-Allow-Methods", rules_.methods);
        admission.headers.emplace_back("Access-Control-Allow-Headers", rules_.headers);
        admission.headers.emplace_back("Access-Control-Max-Age", "600");
    }
}

void Gate::check_login(const Request& head, const Login& login, Admission& admission) const {
    const Caller& caller = login.caller;
    const bool is_accepted = login.outcome == Login::Outcome::Accepted;
    if (is_for_nodes(head) && (!is_accepted || caller.role != Role::Node)) {
        refuse(admission, forbidden,
               "This route is for the cluster's servers, which must all have the same "
               "weir.cluster.secret.");
    } else if (login.outcome == Login::Outcome::Wrong) {
        refuse(admission, unauthorized,
               head.header("Authorization").empty() ? "This server needs a user name and password."
                                                    : "The user name or the password is wrong.");
        admission.headers.emplace_back(
            "WWW-Authenticate", concat("Basic realm=\"", rules_.realm, R"(", charset="UTF-8")"));
    } else if (!is_accepted) {
        refuse(admission, forbidden,
               concat("The user ", caller.name, " is not ", read_only_role,
                      ", and has none of the roles in authentication.roles."));
    } else if (caller.role == Role::Reader &&
               !(rules_.changes_nothing && rules_.changes_nothing(head))) {
        refuse(admission, forbidden,
               concat("A read-only user may not ", head.method, ' ', head.path, '.'));
    }
    admission.caller = caller;
}

bool Gate::is_for_nodes(const Request& head) const {
    return !rules_.node_paths.empty() && head.path.starts_with(rules_.node_paths);
}

bool Gate::is_open(const Request& head) const {
    return std::ranges::any_of(rules_.open_paths, [&](std::string_view path) {
        return path.ends_with('*') ? head.path.starts_with(path.substr(0, path.size() - 1))
                                   : head.path == path;
    });
}

}  // namespace weir::net
