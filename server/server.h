#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "broker/broker.h"
#include "core/clock.h"
#include "core/settings.h"
#include "planner/catalog.h"
#include "rest/service.h"

namespace weir {

class ManualTime;

struct ServerOptions {
    /// False: a push query or a PRINT ends where its inputs ended when it started.
    bool follows = true;
    /// Stamps the records that come without a timestamp. It outlives the server.
    const Clock* record_clock = &system_clock();
    /// If not null, the time that queries go by. It outlives the server.
    const ManualTime* manual_time = nullptr;
    /// Called on a request's thread when /ksql/terminate has been answered. See `close`.
    std::function<void()> on_terminated = [] {};
    /// The URLs that it is bound to, if any.
    std::vector<std::string> listeners;
};

/// One weir server, without its network. Destroying it commits the work of its queries.
class Server : public rest::Service {
public:
    /// Reaches the broker, replays the command log and starts the queries. Until it has returned,
    /// requests are Unavailable. After it throws Unavailable itself, it may be called again.
    virtual void start() = 0;

    /// Ends push queries and all else that waits for long, and refuses further requests.
    virtual void stop() = 0;

    /// The last call, once no request is running. After /ksql/terminate it removes the service's
    /// internal topics and state.
    virtual void close() = 0;

    virtual Catalog catalog() = 0;

    /// Call it when `manual_time` has moved, before `sync`.
    virtual void notice_time() = 0;

    /// As `read_records`, but from `positions` where it has one, which it moves on.
    virtual void read_from(const std::string& topic, Offsets& positions,
                           const rest::RecordReader& reader) = 0;
};

/// Opens the data folder, and does not wait for Kafka. Throws Error.
std::unique_ptr<Server> open_server(const Settings& settings, const ServerOptions& options = {});

}  // namespace weir
