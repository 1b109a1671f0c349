#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/memory_budget.h"
#include "net/request.h"

namespace weir::net {

/// Part of a body, in pieces that transports keep apart: each is a chunk, frame or message.
struct Pieces {
    std::string data;
    std::vector<size_t> ends;

    /// Makes a piece of what was appended to `data` since the last one, if anything was.
    void cut();
    std::string_view piece(size_t index) const;
};

struct ResponseHead {
    int status = 200;
    std::string content_type;
    Fields headers;
};

/// A bounded pipe from a handler to a transport. Any thread may call it, and only
/// `wait_for_room` blocks. Once it has ended or is closed, all that is written is dropped.
class Response {
public:
    enum class State : uint8_t { Open, Ended, Aborted };

    struct Output {
        /// In the first output only.
        std::optional<ResponseHead> head;
        Pieces body;
        State state = State::Open;
    };

    /// `on_output` tells the transport that `take` has something. It is called under a lock, so it
    /// only schedules. It is not called again before a `take`, and never after `close`.
    explicit Response(std::function<void()> on_output) : on_output_(std::move(on_output)) {}

    /// A whole response. If another has begun, that one is aborted instead.
    void send(ResponseHead head, std::string body);
    /// The next part of a response. The first one has the head.
    void write(Output output);
    /// Breaks the response off in a way that the client cannot mistake for its end.
    void abort();

    /// False while the client is behind. `wake` is then called once, from any thread, when there is
    /// room or the client has gone. A later `wake` replaces it.
    bool has_room(const std::function<void()>& wake);
    /// False if the client has gone.
    bool wait_for_room();
    /// The client has gone.
    bool is_closed() const;

    /// For the transport: all that was written since the last call.
    Output take();
    /// For the transport: the client has gone, or has had all of it.
    void close();

private:
    void append(Output output);
    bool is_full() const;

    mutable std::mutex mutex_;
    std::condition_variable room_;
    std::function<void()> on_output_;
    std::function<void()> on_room_;
    Output pending_;
    MemoryClaim claim_{MemoryUse::Responses};
    bool begun_ = false;
    bool announced_ = false;
    bool closed_ = false;
};

}  // namespace weir::net
