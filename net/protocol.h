#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "core/text.h"
#include "net/handler.h"
#include "net/http_server.h"
#include "net/thread_pool.h"

namespace weir::net {

using Time = std::chrono::steady_clock::time_point;

/// What a protocol has of its server and its connection.
struct Context {
    Handler* handler;
    ThreadPool* pool;
    const ServerLimits* limits;
    /// Has `advance` called soon. Any thread may call it.
    std::function<void()> wake;
};

/// A protocol adds no more output to a connection that has this much waiting.
inline constexpr size_t output_limit = size_t{64} << 10U;
/// Of a request's line and headers together.
inline constexpr size_t head_limit = size_t{64} << 10U;

inline std::string oversized_head() {
    return concat("The request's headers are over ", head_limit, " bytes.");
}

/// The server's side of one connection, without its I/O. Only the network's thread calls it.
/// Destroying it closes its responses.
class Protocol {
public:
    enum class Phase : uint8_t {
        Listening,  ///< it is the client's turn
        Answering,
        Finished,  ///< the connection closes when the output has been sent
    };

    virtual ~Protocol() = default;

    /// Takes what it can from the front of `input`, and appends to `output`.
    virtual Phase advance(std::string& input, std::string& output) = 0;

    /// Ends the requests that are stuck though the connection moves.
    virtual void drop_overdue(Time /*now*/) {}

    /// What the connection speaks from here on, if it has changed.
    virtual std::unique_ptr<Protocol> successor() { return nullptr; }
};

/// Hands over to HTTP/2 or WebSocket when the client asks.
std::unique_ptr<Protocol> make_http1(Context context);

std::unique_ptr<Protocol> make_http2(Context context);
/// For a whole request with `Upgrade: h2c`, which it answers. Null if its settings are malformed.
std::unique_ptr<Protocol> upgrade_to_http2(Context context, const Request& request);

}  // namespace weir::net
