#include "broker/kafka/group.h"

#include <algorithm>
#include <thread>

#include "core/log.h"

namespace weir::kafka {
namespace {

constexpr int64_t leaving_ms = 2000;
constexpr int longest_poll_ms = 1000;

std::shared_ptr<rd_kafka_t> make_group_client(Cluster& cluster, const std::string& group,
                                              const std::string& member) {
    Properties required = {
        {"group.id", group},
        {"partition.assignment.strategy", "roundrobin"},
        {"enable.auto.commit", "false"},
        // Only then does a request for the group's offsets wait for open transactions.
        {"isolation.level", "read_committed"},
    };
    if (!member.empty()) {
        required["group.instance.id"] = member;
    }
    Config config = cluster.config(
        Role::Consumer, {{"session.timeout.ms", "10000"}, {"heartbeat.interval.ms", "500"}},
        required);
    rd_kafka_conf_set_events(config.get(), RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_ERROR);
    // A member leaves by itself, within a time limit that closing would not have.
    return {cluster.connect(Role::Consumer, std::move(config)).release(), [](rd_kafka_t* handle) {
                rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
            }};
}

class Member final : public Membership {
public:
    Member(Cluster& cluster, std::shared_ptr<rd_kafka_t> client, GroupOptions options)
        : cluster_(cluster), client_(std::move(client)), options_(std::move(options)) {
        rd_kafka_poll_set_consumer(client_.get());
        queue_.reset(rd_kafka_queue_get_consumer(client_.get()));
        const TopicPartition all{options_.topic, Partition{RD_KAFKA_PARTITION_UA}};
        const Code code = rd_kafka_subscribe(client_.get(), partition_list({&all, 1}, 0).get());
        if (code != no_error) {
            cluster.fail(concat("join group ", options_.group), code);
        }
        thread_ = std::jthread([this](const std::stop_token& stop) {
            while (!stop.stop_requested()) {
                serve(longest_poll_ms);
            }
        });
    }

    ~Member() override {
        thread_.request_stop();
        rd_kafka_queue_yield(queue_.get());
        thread_.join();
        options_.on_change = nullptr;
        leave();
    }

private:
    /// A static member that merely closes keeps its partitions until its session ends.
    void leave() {
        const Deadline deadline(leaving_ms);
        constexpr int step_ms = 5;
        rd_kafka_unsubscribe(client_.get());
        do {
            serve(step_ms);
        } while (assigned_ && !deadline.passed());
        const Failure failure(rd_kafka_consumer_close_queue(client_.get(), queue_.get()));
        while (!failure && rd_kafka_consumer_closed(client_.get()) == 0 && !deadline.passed()) {
            serve(step_ms);
        }
    }

    void serve(int timeout_ms) {
        const Event event(rd_kafka_queue_poll(queue_.get(), timeout_ms));
        const rd_kafka_event_type_t type = rd_kafka_event_type(event.get());
        if (type == RD_KAFKA_EVENT_ERROR) {
            report(event.get());
        } else if (type == RD_KAFKA_EVENT_REBALANCE) {
            revoke();
            if (rd_kafka_event_error(event.get()) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
                assign(rd_kafka_event_topic_partition_list(event.get()));
            } else {
                rd_kafka_assign(client_.get(), nullptr);
            }
        }
    }

    void report(rd_kafka_event_t* event) {
        const std::string message = concat("group ", options_.group, ": ",
                                           std::string_view(rd_kafka_event_error_string(event)));
        if (rd_kafka_fatal_error(client_.get(), nullptr, 0) == no_error) {
            if (!is_transient(rd_kafka_event_error(event))) {
                cluster_.warn("group", message);
            }
            return;
        }
        // Joining again would only throw out the other, which would do the same.
        logging::error(cluster_.name(), ": ", message, ". This server is out of the group until ",
                       "it restarts. Does another have the member id ", options_.member, "?");
        revoke();
    }

    void revoke() {
        if (!told_empty_) {
            tell({});
        }
        told_empty_ = true;
        assigned_ = false;
    }

    void assign(const rd_kafka_topic_partition_list_t* partitions) {
        auto fence = std::make_shared<GroupFence>();
        // Now, while the generation is that of these partitions. Later it might vouch for a member
        // that has lost them and joined again.
        fence->metadata.reset(rd_kafka_consumer_group_metadata(client_.get()));
        fence->topic = options_.topic;
        for (const auto& element : elements(partitions)) {
            fence->assigned.push_back(Partition{element.partition});
        }
        std::ranges::sort(fence->assigned);
        // The partitions are only held. Whoever wants their records opens a cursor.
        rd_kafka_assign(client_.get(), partition_list({}).get());
        if (fence->metadata) {
            assigned_ = true;
            told_empty_ = false;
            tell({.partitions = fence->assigned, .fence = fence});
        }
    }

    void tell(const Assignment& assignment) const {
        try {
            if (options_.on_change) {
                options_.on_change(assignment);
            }
        } catch (const std::exception& error) {
            logging::error("cannot act on a change in group ", options_.group, ": ", error.what());
        }
    }

    Cluster& cluster_;
    std::shared_ptr<rd_kafka_t> client_;
    GroupOptions options_;
    Queue queue_;
    bool assigned_ = false;
    bool told_empty_ = false;
    std::jthread thread_;
};

}  // namespace

std::unique_ptr<Membership> Groups::join(GroupOptions options) {
    auto client = make_group_client(cluster_, options.group, options.member);
    const Metadata metadata = cluster_.metadata(
        client.get(), topic_handle(client.get(), options.topic).get(), cluster_.deadline());
    if (metadata->topic_cnt == 1 && is_missing(metadata->topics[0].err)) {
        throw Error(concat("topic ", options.topic, " does not exist on ", cluster_.name()));
    }
    {
        const std::scoped_lock lock(mutex_);
        members_[options.group] = client;
    }
    return std::make_unique<Member>(cluster_, std::move(client), std::move(options));
}

void Groups::await_transactions(const std::string& group,
                                std::span<const TopicPartition> partitions) {
    if (partitions.empty()) {
        return;
    }
    std::unique_lock lock(mutex_);
    auto client = members_[group].lock();
    lock.unlock();
    if (!client) {
        client = make_group_client(cluster_, group, "");
    }
    for (Deadline deadline = cluster_.deadline();;) {
        const PartitionList list = partition_list(partitions, 0);
        Code code = rd_kafka_committed(client.get(), list.get(), deadline.left());
        for (const auto& element : elements(list.get())) {
            code = code == no_error ? element.err : code;
        }
        if (code == no_error) {
            return;
        }
        if (code == RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT) {
            // The broker is there, and will end the transaction by its timeout.
            deadline = cluster_.deadline();
        }
        if (!is_transient(code) || !deadline.pause()) {
            cluster_.fail(concat("wait for the transactions of group ", group), code);
        }
    }
}

}  // namespace weir::kafka
