#pragma once

#include <functional>
#include <memory>

#include "net/connection.h"
#include "net/listener_tls.h"
#include "net/socket.h"

namespace weir::net {

/// Makes a stream of an accepted socket. Its first read shakes hands.
using Encrypter = std::function<std::unique_ptr<Stream>(Socket)>;

/// Throws Error if the settings do not make a server.
Encrypter make_encrypter(const ListenerTls& tls);

}  // namespace weir::net
