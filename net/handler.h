#pragma once

#include <cstdint>
#include <memory>

#include "net/request.h"
#include "net/response.h"

namespace weir::net {

enum class Handling : uint8_t {
    Quick,     ///< never waits, so the network's thread runs it, however busy the others are
    Blocking,  ///< gets a thread, once the whole body has arrived
};

/// Answers requests, whatever transport they came by. Many threads call it at once.
class Handler {
public:
    virtual ~Handler() = default;

    /// Asked before the body is read.
    virtual Handling handling(const Request& request) const = 0;

    /// The response may be kept, and ended later by another thread.
    virtual void handle(const Request& request, const std::shared_ptr<Response>& response) = 0;

    /// Words a refusal of the transport's own: a malformed or oversized request, or overload.
    virtual void refuse(int status, const std::string& reason, Response& response) = 0;
};

}  // namespace weir::net
