#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "net/gate.h"
#include "net/handler.h"
#include "net/listener_tls.h"

namespace weir::net {

struct ServerLimits {
    size_t body_bytes = size_t{256} << 20U;
    /// Of all large bodies that are held at once.
    size_t buffered_bytes = size_t{512} << 20U;
    size_t connections = 10'000;
    /// Requests that block at once, and how many more may wait their turn.
    size_t threads = 128;
    size_t waiting = 4096;
    /// How long a connection may stay silent between requests, or within one.
    std::chrono::milliseconds idle = std::chrono::minutes(10);
    /// How long a request's head may take to arrive, and then its body, unless it is duplex.
    std::chrono::milliseconds head = std::chrono::minutes(1);
    std::chrono::milliseconds body = std::chrono::minutes(5);
    /// How long a client may take none of a response that is waiting for it.
    std::chrono::milliseconds stall = std::chrono::minutes(5);
};

/// What a listener on this URL would be. It binds nothing. Throws Error as HttpServer does.
Entrance entrance_of(std::string_view listener);

/// Serves HTTP/1.1, HTTP/2 and WebSocket on one thread, with more only while handlers block.
class HttpServer {
public:
    /// Binds each of the comma-separated URLs, such as "http://127.0.0.1:8088", or throws Error.
    /// Port 0 takes a free one. Connections wait until `start`.
    explicit HttpServer(std::string_view listeners, const ServerLimits& limits = {},
                        AccessRules access = {}, const ListenerTls& tls = {});
    HttpServer(const HttpServer&) = delete;
    HttpServer& operator=(const HttpServer&) = delete;
    ~HttpServer();

    /// The listeners, with the ports that they have.
    std::vector<std::string> urls() const;

    /// Returns at once. The handler must live until `stop` has returned.
    void start(Handler& handler);

    /// Closes every connection, which closes its response, and waits for running handlers.
    /// Responses stay safe to use afterwards. The destructor calls it.
    void stop();

private:
    class Loop;
    std::unique_ptr<Loop> loop_;
};

}  // namespace weir::net
