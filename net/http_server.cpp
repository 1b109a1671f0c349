#include "net/http_server.h"

#include <algorithm>
#include <charconv>
#include <list>
#include <thread>
#include <unordered_set>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "core/error.h"
#include "core/log.h"
#include "net/connection.h"

namespace weir::net {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// The concrete executor saves a type erasure on every operation.
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<tcp, Executor>;
using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;

class TcpStream final : public Stream {
public:
    explicit TcpStream(Socket socket) : socket_(std::move(socket)) {
        ignored_ = socket_.set_option(tcp::no_delay(true), ignored_);
        // An idle push query writes nothing, so only this finds a client whose host has vanished.
        ignored_ = socket_.set_option(Socket::keep_alive(true), ignored_);
    }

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
};

Address parse_listener(std::string_view url) {
    constexpr std::string_view scheme = "http://";
    if (url.starts_with("https://")) {
        throw Error(concat("Cannot listen on ", url, ": this version of weir serves no TLS."));
    }
    const std::string_view place = url.substr(0, url.size() - (url.ends_with('/') ? 1 : 0));
    const size_t colon = place.rfind(':');
    if (place.starts_with(scheme) && colon >= scheme.size()) {
        Address address{.host = std::string(place.substr(scheme.size(), colon - scheme.size()))};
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

}  // namespace

class HttpServer::Loop {
public:
    Loop(std::string_view listeners, const ServerLimits& limits)
        : limits_(limits), pool_(limits.threads, limits.waiting) {
        for (const std::string_view url : split(listeners, ',')) {
            listen(trim(url));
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
        io_.stop();
        if (thread_.joinable()) {
            thread_.join();
        }
        listeners_.clear();
        for (const std::shared_ptr<Connection>& connection : std::exchange(connections_, {})) {
            connection->close();
        }
        pool_.stop();
    }

private:
    struct Listener {
        Acceptor acceptor;
        bool failed = false;
    };

    void listen(std::string_view url) {
        const Address address = parse_listener(url);
        try {
            listeners_.push_back({Acceptor(io_, resolve(io_, address))});
        } catch (const boost::system::system_error& error) {
            throw Error(concat("Cannot listen on ", url, ": ", error.code().message(), '.'));
        }
        const uint16_t port = listeners_.back().acceptor.local_endpoint().port();
        urls_.push_back(concat("http://", address.host, ':', port));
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
            serve(std::make_unique<TcpStream>(std::move(socket)));
        });
    }

    void serve(std::unique_ptr<Stream> stream) {
        const auto connection = std::make_shared<Connection>(
            std::move(stream),
            [this](Connection& closed) { connections_.erase(closed.shared_from_this()); });
        auto wake = [this, weak = std::weak_ptr(connection)] {
            asio::post(io_, [weak] {
                if (const auto alive = weak.lock()) {
                    alive->advance();
                }
            });
        };
        connections_.insert(connection);
        connection->start(make_http1({handler_, &pool_, &limits_, std::move(wake)}));
    }

    /// One timer for all connections, since arming one for each request would cost more than it.
    void sweep() {
        const auto now = std::chrono::steady_clock::now();
        for (auto next = connections_.begin(); next != connections_.end();) {
            const std::shared_ptr<Connection> connection = *next++;
            connection->drop_overdue(now, limits_);
        }
        for (Listener& listener : listeners_) {
            if (std::exchange(listener.failed, false)) {
                accept(listener);
            }
        }
        timer_.expires_after(
            std::min({std::chrono::milliseconds(1000), limits_.idle, limits_.stall}));
        timer_.async_wait([this](const error_code& /*error*/) { sweep(); });
    }

    ServerLimits limits_;
    asio::io_context io_{1};
    asio::steady_timer timer_{io_};
    std::list<Listener> listeners_;
    std::vector<std::string> urls_;
    std::unordered_set<std::shared_ptr<Connection>> connections_;
    ThreadPool pool_;
    Handler* handler_ = nullptr;
    std::thread thread_;
};

HttpServer::HttpServer(std::string_view listeners, const ServerLimits& limits)
    : loop_(std::make_unique<Loop>(listeners, limits)) {}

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
