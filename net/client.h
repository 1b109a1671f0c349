#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "net/handler.h"
#include "net/tls_options.h"

namespace weir::net {

struct Call {
    std::string method = "GET";
    /// The path and parameters, escaped.
    std::string target;
    Fields headers;
    std::string body;
    /// Takes a successful reply's body as it arrives, in place of `Reply::body`.
    std::function<void(std::string_view)> on_body;
    /// Asked after each part of the body, and several times a second while nothing arrives.
    std::function<bool()> is_cancelled;
};

struct Reply {
    /// 0 if the call was cancelled.
    int status = 0;
    std::string body;

    bool is_success() const { return status >= 200 && status < 300; }
};

/// Calls one server. One thread uses it at a time.
class Client {
public:
    virtual ~Client() = default;

    /// Throws Unavailable, naming the server, if there is no reply or it breaks off.
    virtual Reply send(const Call& call) = 0;
};

struct ClientOptions {
    /// For basic authentication.
    std::string user;
    std::string password;
    /// For a whole call. Zero is no limit.
    std::chrono::milliseconds timeout{0};
    /// For an https URL.
    TlsOptions tls;
};

/// Over HTTP or HTTPS, keeping its connection between calls. Targets are appended to `url`.
std::unique_ptr<Client> make_http_client(std::string url, ClientOptions options = {});

/// Straight into a handler that outlives the client.
std::unique_ptr<Client> make_local_client(Handler& handler);

}  // namespace weir::net
