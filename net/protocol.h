#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/text.h"
#include "net/handler.h"
#include "net/http_server.h"
#include "net/thread_pool.h"

namespace weir::net {

using Time = std::chrono::steady_clock::time_point;

/// What stands between all of a server's connections and its handler.
struct Intake {
    Gate gate;
    /// Apart from the handler's threads, and few, so that wrong passwords starve no one else.
    ThreadPool password_checks{2, 4096};
    /// The bytes of large bodies that are held. Only the network's thread counts them.
    size_t buffered = 0;
};

/// What a protocol has of its server and its connection.
struct Context {
    Handler* handler;
    ThreadPool* pool;
    const ServerLimits* limits;
    /// Has `advance` called soon. Any thread may call it.
    std::function<void()> wake;
    /// Null for a client in the same process.
    Intake* intake = nullptr;
    Entrance entrance;
    /// The connection is over the limit, and is kept only to be told so.
    bool is_surplus = false;
};

/// A protocol adds no more output to a connection that has this much waiting.
inline constexpr size_t output_limit = size_t{64} << 10U;
/// Of a request's line and headers together.
inline constexpr size_t head_limit = size_t{64} << 10U;

inline std::string oversized_head() {
    return concat("The request's headers are over ", head_limit, " bytes.");
}

inline std::string late_request(std::string_view part, std::chrono::milliseconds limit) {
    return concat("The request's ", part, " did not arrive within ", limit.count(), " ms.");
}

/// Measures how long something lasts by the looks that are taken at it, so that a request which is
/// over before the first one costs no reading of the clock.
class Lapse {
public:
    bool exceeds(std::chrono::milliseconds limit, Time now) {
        since_ = std::min(since_, now);
        return now - since_ > limit;
    }

    void reset() { since_ = Time::max(); }

private:
    Time since_ = Time::max();
};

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
