#pragma once

#include <array>
#include <functional>
#include <thread>

#include "broker/kafka/cluster.h"
#include "broker/kafka/fetch_protocol.h"

// librdkafka allocates and locks for each record, which costs more than most queries do. So a
// partition that is far behind is read over a connection of our own. This knows only the plain
// case: whatever else happens, the cursor goes on through librdkafka, from the same offset.
namespace weir::kafka {

class Descriptor {
public:
    /// Throws Error, with errno, if it is negative.
    explicit Descriptor(int descriptor);
    ~Descriptor();
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    int get() const { return descriptor_; }

private:
    int descriptor_;
};

/// One thread that waits on the sockets of all direct fetches. Any thread may call it.
class SocketWatcher {
public:
    ~SocketWatcher();

    /// Connections do not grow with the number of partitions.
    bool has_room();
    /// `wake` is also called once a second, so that a silent broker is noticed.
    void add(int socket, std::function<void()> wake);
    /// Its `wake` is not called afterwards.
    void remove(int socket);

private:
    void run(const std::stop_token& stop);

    std::mutex mutex_;
    std::map<int, std::function<void()>> wakes_;
    std::optional<Descriptor> events_;
    std::optional<Descriptor> interrupt_;
    std::jthread thread_;
};

/// False with TLS or SASL, and with settings that only librdkafka honours.
bool allows_direct_fetch(const Cluster& cluster);

/// In the metadata of one topic. Throws Error if there is none.
const rd_kafka_metadata_broker_t& leader_of(const rd_kafka_metadata_t& metadata,
                                            Partition partition);

/// Reads one partition from its leader, on the calling thread. Every call may throw Error.
class DirectFetch {
public:
    DirectFetch(const Cluster& cluster, SocketWatcher& watcher,
                const rd_kafka_metadata_broker_t& leader, TopicPartition where, Offset from,
                std::function<void()> wake);
    ~DirectFetch();
    DirectFetch(const DirectFetch&) = delete;
    DirectFetch& operator=(const DirectFetch&) = delete;

    /// Never waits. None: the answer is not all there yet.
    std::optional<Fetched> poll();

private:
    void request(Offset from);
    void send_some();
    /// True when `filled` has reached the end of `buffer`.
    bool receive(std::span<char> buffer, size_t& filled) const;

    const Cluster& cluster_;
    SocketWatcher& watcher_;
    TopicPartition where_;
    Offset from_{};
    Descriptor socket_;
    Bytes unsent_;
    /// Runs only while we wait, since a paused query leaves the answer unread.
    std::optional<Deadline> patience_;
    std::array<char, sizeof(uint32_t)> length_{};
    size_t length_filled_ = 0;
    FetchResponse response_;
    size_t response_filled_ = 0;
};

}  // namespace weir::kafka
