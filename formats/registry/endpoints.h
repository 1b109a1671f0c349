#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/settings.h"
#include "net/client.h"

namespace weir {

/// The servers of one Schema Registry. Any thread may call it, and no call waits for another.
class RegistryEndpoints {
public:
    /// Throws Error for settings that are wrong.
    explicit RegistryEndpoints(const Settings& settings);

    /// Tries each server in turn, from the last that answered. Throws Unavailable if none does, or
    /// each has a fault of its own.
    net::Reply send(const net::Call& call);

private:
    struct Server {
        std::string url;
        std::vector<std::unique_ptr<net::Client>> idle;
    };

    net::Reply send_to(Server& server, const net::Call& call);

    net::ClientOptions options_;
    std::mutex mutex_;
    std::vector<Server> servers_;
    size_t current_ = 0;
};

}  // namespace weir
