#include "net/http_server.h"

#include <algorithm>
#include <charconv>
#include <list>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "core/error.h"
#include "core/log.h"
#include "net/connection.h"
#include "net/socket.h"
#include "net/tls_stream.h"

namespace weir::net {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;

// Connections over the limit are told why, but there is a limit to that too.
constexpr size_t most_surplus = 256;
constexpr std::chrono::seconds surplus_life{10};

class TcpStream final : public Stream {
public:
    explicit TcpStream(Socket socket) : socket_(std::move(socket)) {}

    void read_some(std::span<char> into, Done done) override {
        socket_.async_read_some(asio::buffer(into.data(), into.size()),
                                Completion{std::move(done)});
    }

    void write_some(std::string_view data, Done done) override {
        socket_.async_write_some(asio::buffer(data), Completion{std::move(done)});
    }

    void end_writing() override { ignored_ = socket_.shutdown(Socket::shutdown_send, ignored_); }
    void close() override { ignored_ = socket_.close(ignored_); }

private:
    struct Completion {
        Done done;

        void operator()(const error_code& error, size_t size) const { done(error ? 0 : size); }
    };

    Socket socket_;
    /// A socket that fails in these calls also fails its read, which ends the connection.
    error_code ignored_;
};

struct Address {
    /// As written, so with the brackets of an IPv6 address.
    std::string host;
    uint16_t port = 0;
    bool is_encrypted = false;
};

Address parse_listener(std::string_view url) {
    const bool is_encrypted = url.starts_with("https://");
    const std::string_view scheme = is_encrypted ? "https://" : "http://";
    const std::string_view place = url.substr(0, url.size() - (url.ends_with('/') ? 1 : 0));
    const size_t colon = place.rfind(':');
    if (place.starts_with(scheme) && colon >= scheme.size()) {
        Address address{.host = std::string(place.substr(scheme.size(), colon - scheme.size())),
                        .is_encrypted = is_encrypted};
        const char* end = place.data() + place.size();
        const auto parsed = std::from_chars(&place[colon] + 1, end, address.port);
        if (parsed.ec == std::errc() && parsed.ptr == end) {
            return address;
        }
    }
    throw Error(concat("The listener '", url, "' is not a URL like http://127.0.0.1:8088."));
}

tcp::endpoint resolve(asio::io_context& io, const Address& address) {
    std::string host = address.host;
    if (host.starts_with('[') && host.ends_with(']')) {
        host = host.substr(1, host.size() - 2);
    }
    const auto found = asio::ip::basic_resolver<tcp, Executor>(io).resolve(
        host, std::to_string(address.port), tcp::resolver::passive);
    // Java binds a name to its IPv4 address, so that is where clients of ksqlDB look for it.
    for (const auto& entry : found) {
        if (entry.endpoint().address().is_v4()) {
            return entry.endpoint();
        }
    }
    return found.begin()->endpoint();
}

Error cannot_listen(std::string_view url, const boost::system::system_error& error) {
    return Error(concat("Cannot listen on ", url, ": ", error.code().message(), '.'));
}

/// A listener answers to the name that it was given.
AccessRules with_hosts(AccessRules access, std::string_view listeners) {
    for (const std::string_view url : split(listeners, ',')) {
        access.hosts.emplace_back(trim(url));
    }
    return access;
}

}  // namespace

Entrance entrance_of(std::string_view listener) {
    const Address address = parse_listener(listener);
    try {
        asio::io_context io(1);
        return {resolve(io, address).address().is_loopback(), address.is_encrypted};
    } catch (const boost::system::system_error& error) {
        throw cannot_listen(listener, error);
    }
}

class HttpServer::Loop {
public:
    Loop(std::string_view listeners, const ServerLimits& limits, AccessRules access,
         const ListenerTls& tls)
        : limits_(limits),
          intake_{Gate(with_hosts(std::move(access), listeners))},
          pool_(limits.threads, limits.waiting) {
        for (const std::string_view url : split(listeners, ',')) {
            listen(trim(url), tls);
        }
    }

    const std::vector<std::string>& urls() const { return urls_; }

    void start(Handler& handler) {
        handler_ = &handler;
        for (Listener& listener : listeners_) {
            accept(listener);
        }
        sweep();
        thread_ = std::thread([this] { run(); });
    }

    void stop() {
        if (thread_.joinable()) {
            // The answers that have just ended take a few steps to reach their sockets.
            constexpr int steps = 16;
            stop_after(steps);
            thread_.join();
        }
        listeners_.clear();
        for (const std::shared_ptr<Connection>& connection : std::exchange(connections_, {})) {
            connection->close();
        }
        surplus_.clear();
        intake_.password_checks.stop();
        pool_.stop();
    }

private:
    struct Listener {
        Acceptor acceptor;
        Entrance entrance;
        bool failed = false;
    };

    void listen(std::string_view url, const ListenerTls& tls) {
        const Address address = parse_listener(url);
        if (address.is_encrypted && !encrypt_) {
            encrypt_ = make_encrypter(tls);
        }
        try {
            const tcp::endpoint endpoint = resolve(io_, address);
            listeners_.push_back({Acceptor(io_, endpoint),
                                  {endpoint.address().is_loopback(), address.is_encrypted}});
        } catch (const boost::system::system_error& error) {
            throw cannot_listen(url, error);
        }
        const uint16_t port = listeners_.back().acceptor.local_endpoint().port();
        urls_.push_back(
            concat(address.is_encrypted ? "https://" : "http://", address.host, ':', port));
    }

    /// Each round lets all go first that is ready by then. It waits for no client.
    void stop_after(int rounds) {
        if (rounds == 0) {
            io_.stop();
            return;
        }
        try {
            asio::post(io_, [this, rounds] { stop_after(rounds - 1); });
        } catch (...) {
            // Stopping must not fail, as for a lack of memory.
            io_.stop();
        }
    }

    void run() {
        while (!io_.stopped()) {
            try {
                io_.run();
            } catch (const std::exception& error) {
                logging::error("The network's thread goes on after an error: ", error.what());
            }
        }
    }

    void accept(Listener& listener) {
        listener.acceptor.async_accept([this, &listener](const error_code& error, Socket socket) {
            if (error) {
                // Trying again at once would spin while there are no file descriptors left.
                logging::warn("Cannot accept a connection: ", error.message());
                listener.failed = true;
                return;
            }
            accept(listener);
            serve(std::move(socket), listener.entrance);
        });
    }

    void serve(Socket socket, Entrance entrance) {
        const bool is_surplus = connections_.size() - surplus_.size() >= limits_.connections;
        if (is_surplus && surplus_.size() >= most_surplus) {
            return;
        }
        // A socket that fails in these calls also fails its read, which ends the connection.
        error_code ignored;
        ignored = socket.set_option(tcp::no_delay(true), ignored);
        // An idle push query writes nothing, so only this finds a client whose host has vanished.
        ignored = socket.set_option(Socket::keep_alive(true), ignored);
        const auto connection = std::make_shared<Connection>(
            entrance.is_encrypted ? encrypt_(std::move(socket))
                                  : std::make_unique<TcpStream>(std::move(socket)),
            [this](std::function<void()> step) { asio::post(io_, std::move(step)); },
            [this](Connection& closed) {
                surplus_.erase(&closed);
                connections_.erase(closed.shared_from_this());
            });
        if (is_surplus) {
            surplus_.emplace(connection.get(), std::chrono::steady_clock::now());
        }
        auto wake = [this, weak = std::weak_ptr(connection)] {
            asio::post(io_, [weak] {
                if (const auto alive = weak.lock()) {
                    alive->advance();
                }
            });
        };
        connections_.insert(connection);
        connection->start(make_http1(
            {handler_, &pool_, &limits_, std::move(wake), &intake_, entrance, is_surplus}));
    }

    /// One timer for all connections, since arming one for each request would cost more than it.
    void sweep() {
        const auto now = std::chrono::steady_clock::now();
        for (auto next = connections_.begin(); next != connections_.end();) {
            const std::shared_ptr<Connection> connection = *next++;
            const auto surplus = surplus_.find(connection.get());
            if (surplus != surplus_.end() && now - surplus->second > surplus_life) {
                connection->close();
            } else {
                connection->drop_overdue(now, limits_);
            }
        }
        for (Listener& listener : listeners_) {
            if (std::exchange(listener.failed, false)) {
                accept(listener);
            }
        }
        timer_.expires_after(std::min({std::chrono::milliseconds(1000), limits_.idle, limits_.stall,
                                       limits_.head, limits_.body}));
        timer_.async_wait([this](const error_code& /*error*/) { sweep(); });
    }

    ServerLimits limits_;
    asio::io_context io_{1};
    asio::steady_timer timer_{io_};
    std::list<Listener> listeners_;
    std::vector<std::string> urls_;
    std::unordered_set<std::shared_ptr<Connection>> connections_;
    /// Those of them that are over the limit, and when they came.
    std::unordered_map<const Connection*, Time> surplus_;
    Encrypter encrypt_;
    Intake intake_;
    ThreadPool pool_;
    Handler* handler_ = nullptr;
    std::thread thread_;
};

HttpServer::HttpServer(std::string_view listeners, const ServerLimits& limits, AccessRules access,
                       const ListenerTls& tls)
    : loop_(std::make_unique<Loop>(listeners, limits, std::move(access), tls)) {}

HttpServer::~HttpServer() {
    stop();
}

std::vector<std::string> HttpServer::urls() const {
    return loop_->urls();
}

void HttpServer::start(Handler& handler) {
    loop_->start(handler);
}

void HttpServer::stop() {
    loop_->stop();
}

}  // namespace weir::net
