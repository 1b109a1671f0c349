#include "broker/kafka/direct_fetch.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>
#include <utility>

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/text.h"

namespace weir::kafka {
namespace {

constexpr size_t most_connections = 32;
constexpr size_t largest_response = size_t{100} << 20U;
constexpr int tick_ms = 1000;

[[noreturn]] void throw_errno() {
    throw Error(std::generic_category().message(errno));
}

void watch(const Descriptor& events, int descriptor, uint32_t kinds) {
    epoll_event event{.events = kinds, .data = {.fd = descriptor}};
    if (::epoll_ctl(events.get(), EPOLL_CTL_ADD, descriptor, &event) != 0) {
        throw_errno();
    }
}

/// A refusal shows at the first send.
int start_connecting(const rd_kafka_metadata_broker_t& broker) {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (::getaddrinfo(broker.host, std::to_string(broker.port).c_str(), &hints, &found) != 0) {
        throw Error(concat("cannot resolve ", std::string_view(broker.host)));
    }
    const Owned<addrinfo, ::freeaddrinfo> addresses(found);
    // Where a name has both kinds of address, brokers often listen on IPv4 alone.
    const addrinfo* address = found;
    while (address->ai_family != AF_INET && address->ai_next != nullptr) {
        address = address->ai_next;
    }
    const int socket = ::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (socket >= 0 && ::connect(socket, address->ai_addr, address->ai_addrlen) != 0 &&
        errno != EINPROGRESS) {
        ::close(socket);
        throw_errno();
    }
    return socket;
}

}  // namespace

Descriptor::Descriptor(int descriptor) : descriptor_(descriptor) {
    if (descriptor < 0) {
        throw_errno();
    }
}

Descriptor::~Descriptor() {
    ::close(descriptor_);
}

SocketWatcher::~SocketWatcher() {
    if (thread_.joinable()) {
        thread_.request_stop();
        ::eventfd_write(interrupt_->get(), 1);
    }
}

bool SocketWatcher::has_room() {
    const std::scoped_lock lock(mutex_);
    return wakes_.size() < most_connections;
}

void SocketWatcher::add(int socket, std::function<void()> wake) {
    const std::scoped_lock lock(mutex_);
    if (!thread_.joinable()) {
        events_.emplace(::epoll_create1(EPOLL_CLOEXEC));
        interrupt_.emplace(::eventfd(0, EFD_CLOEXEC));
        watch(*events_, interrupt_->get(), EPOLLIN);
        thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
    }
    watch(*events_, socket, EPOLLIN | EPOLLOUT | EPOLLET);
    wakes_.emplace(socket, std::move(wake));
}

void SocketWatcher::remove(int socket) {
    const std::scoped_lock lock(mutex_);
    ::epoll_ctl(events_->get(), EPOLL_CTL_DEL, socket, nullptr);
    wakes_.erase(socket);
}

void SocketWatcher::run(const std::stop_token& stop) {
    for (Deadline tick(tick_ms); !stop.stop_requested();) {
        epoll_event event{};
        const bool ready = ::epoll_wait(events_->get(), &event, 1, tick.left()) == 1;
        const bool all = tick.passed();
        tick = all ? Deadline(tick_ms) : tick;
        const std::scoped_lock lock(mutex_);
        for (const auto& [socket, wake] : wakes_) {
            if (wake && (all || (ready && socket == event.data.fd))) {
                wake();
            }
        }
    }
}

bool allows_direct_fetch(const Cluster& cluster) {
    const Properties& given = cluster.given(Role::Consumer);
    const auto protocol = given.find("security.protocol");
    return cluster.wants_direct_fetch() &&
           (protocol == given.end() || equals_ignoring_case(protocol->second, "plaintext")) &&
           !given.contains("client.rack") && !given.contains("check.crcs");
}

const rd_kafka_metadata_broker_t& leader_of(const rd_kafka_metadata_t& metadata,
                                            Partition partition) {
    const std::span brokers(metadata.brokers, static_cast<size_t>(metadata.broker_cnt));
    for (const auto& topic : std::span(metadata.topics, static_cast<size_t>(metadata.topic_cnt))) {
        for (const auto& part :
             std::span(topic.partitions, static_cast<size_t>(topic.partition_cnt))) {
            if (part.id != number(partition)) {
                continue;
            }
            const auto leader =
                std::ranges::find(brokers, part.leader, &rd_kafka_metadata_broker_t::id);
            if (leader != brokers.end()) {
                return *leader;
            }
        }
    }
    throw Error("the partition has no leader");
}

DirectFetch::DirectFetch(const Cluster& cluster, SocketWatcher& watcher,
                         const rd_kafka_metadata_broker_t& leader, TopicPartition where,
                         Offset from, std::function<void()> wake)
    : cluster_(cluster),
      watcher_(watcher),
      where_(std::move(where)),
      socket_(start_connecting(leader)) {
    request(from);
    watcher.add(socket_.get(), std::move(wake));
}

DirectFetch::~DirectFetch() {
    watcher_.remove(socket_.get());
}

void DirectFetch::request(Offset from) {
    const Properties& given = cluster_.given(Role::Consumer);
    const auto id = given.find("client.id");
    unsent_ = encode_fetch(id == given.end() ? "weir" : id->second, where_, from);
    from_ = from;
    patience_.reset();
    length_filled_ = 0;
    response_filled_ = 0;
    send_some();
}

void DirectFetch::send_some() {
    if (unsent_.empty()) {
        return;
    }
    const ssize_t sent = ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
        unsent_.erase(0, static_cast<size_t>(sent));
    } else if (errno != EAGAIN) {
        throw_errno();
    }
}

bool DirectFetch::receive(std::span<char> buffer, size_t& filled) const {
    while (filled < buffer.size()) {
        const ssize_t got = ::recv(socket_.get(), &buffer[filled], buffer.size() - filled, 0);
        if (got == 0) {
            throw Error("the broker has closed the connection");
        }
        if (got < 0 && errno == EAGAIN) {
            return false;
        }
        if (got < 0) {
            throw_errno();
        }
        filled += static_cast<size_t>(got);
    }
    return true;
}

std::optional<Fetched> DirectFetch::poll() {
    send_some();
    if (!response_.bytes && receive(length_, length_filled_)) {
        response_.size = ntohl(std::bit_cast<uint32_t>(length_));
        if (response_.size > largest_response) {
            throw Error("the answer is too large");
        }
        response_.bytes =
            std::make_unique_for_overwrite<char[]>(response_.size + RecordBatch::padding);
    }
    if (!response_.bytes || !receive({response_.bytes.get(), response_.size}, response_filled_)) {
        patience_ = patience_.value_or(cluster_.deadline());
        if (patience_->passed()) {
            throw Error("the broker does not answer");
        }
        return std::nullopt;
    }
    Fetched fetched = decode_fetch(std::exchange(response_, {}), from_);
    if (fetched.more) {
        // It waits in the socket until these records have been worked on.
        request(fetched.batches.back()->next);
    }
    return fetched;
}

}  // namespace weir::kafka
