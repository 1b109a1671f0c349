#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "net/protocol.h"

namespace weir::net {

/// The bytes to and from one client, whether plain or encrypted.
class Stream {
public:
    /// Is told later how many bytes were moved. None means that the stream has ended or failed.
    using Done = std::function<void(size_t)>;

    virtual ~Stream() = default;

    virtual void read_some(std::span<char> into, Done done) = 0;
    virtual void write_some(std::string_view data, Done done) = 0;
    virtual void end_writing() = 0;
    /// Fails what is in progress.
    virtual void close() = 0;
};

/// Moves bytes between a stream and a protocol, in bounded buffers. It keeps reading while it
/// answers, which is how it notices that a client has gone. Only the network's thread calls it.
///
/// The connections that are ready all read, then all answer, and then all write. Each step's code
/// then stays in the processor's caches, which makes a key lookup a third cheaper.
class Connection : public std::enable_shared_from_this<Connection> {
public:
    /// Runs a step once the other connections that are ready have had their turn.
    using Later = std::function<void(std::function<void()>)>;

    /// `on_close` is called once, and may release the connection.
    Connection(std::unique_ptr<Stream> stream, Later later,
               std::function<void(Connection&)> on_close)
        : stream_(std::move(stream)), later_(std::move(later)), on_close_(std::move(on_close)) {}

    void start(std::unique_ptr<Protocol> protocol);
    /// Lets the protocol do what it can, and starts the reading and writing that follows.
    void advance();
    /// Closes the connection, or ends some of its requests, if the client has taken too long.
    void drop_overdue(Time now, const ServerLimits& limits);
    void close();

private:
    bool is_overdue(Time now, const ServerLimits& limits) const;
    void run_protocol();
    void read();
    void on_read(size_t size);
    void write();
    void on_written(size_t size);

    std::unique_ptr<Stream> stream_;
    Later later_;
    std::function<void(Connection&)> on_close_;
    std::unique_ptr<Protocol> protocol_;
    Protocol::Phase phase_ = Protocol::Phase::Listening;
    /// When bytes last moved.
    Time active_ = std::chrono::steady_clock::now();

    std::string buffer_;
    std::string input_;
    bool reading_ = false;
    bool has_spoken_ = false;

    std::string output_;
    std::string sending_;
    size_t sent_ = 0;
    bool ended_writing_ = false;
};

}  // namespace weir::net
