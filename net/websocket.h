#pragma once

#include <memory>
#include <string>

#include "net/exchange.h"
#include "net/protocol.h"

namespace weir::net {

/// Refuses an exchange whose request for a WebSocket is malformed.
void check_websocket_request(Exchange& exchange);

/// Completes the handshake, and sends each piece of the response as a text message. What the
/// client sends is dropped, but for pings and its close.
std::unique_ptr<Protocol> make_websocket(std::unique_ptr<Exchange> exchange,
                                         const Response::Output& first, std::string& output);

}  // namespace weir::net
