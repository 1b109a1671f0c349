#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "net/request.h"
#include "net/response.h"

namespace weir::net {

enum class Handling : uint8_t {
    Quick,     ///< never waits, so the network's thread runs it, however busy the others are
    Blocking,  ///< gets a thread, once the whole body has arrived
    Duplex,    ///< gets the body as it arrives, and answers meanwhile
};

/// Takes the next part of a duplex request's body, and may block. Calls come one after another.
using BodyReader = std::function<void(std::string_view data, bool last)>;

/// Answers requests, whatever transport they came by. Many threads call it at once.
class Handler {
public:
    virtual ~Handler() = default;

    /// Asked before the body is read.
    virtual Handling handling(const Request& request) const = 0;

    /// The response may be kept, and ended later by another thread. Status 101 accepts a request
    /// for a WebSocket, on which each piece is a message.
    virtual void handle(const Request& request, const std::shared_ptr<Response>& response) = 0;

    /// The network's thread offers it each blocking request first. True if it has answered, which
    /// it does only where that takes no waiting and little work.
    virtual bool handle_at_once(const Request& /*request*/,
                                const std::shared_ptr<Response>& /*response*/) {
        return false;
    }

    /// Takes the place of `handle` for a duplex request. It must not block, or keep `head`.
    virtual BodyReader open_duplex(const Request& head,
                                   const std::shared_ptr<Response>& response) = 0;

    /// Words a refusal of the transport's own: a malformed or oversized request, or overload.
    virtual void refuse(int status, const std::string& reason, Response& response) = 0;
};

}  // namespace weir::net
