#include "broker/kafka/group.h"

#include <algorithm>
#include <condition_variable>
#include <thread>
#include <utility>

#include "broker/kafka/group_notes.h"
#include "broker/slot_plan.h"
#include "core/log.h"
#include "core/value_text.h"

namespace weir::kafka {
namespace {

constexpr int64_t leaving_ms = 2000;
constexpr int longest_poll_ms = 1000;
constexpr int retry_ms = 20;
constexpr int64_t usual_session_ms = 10'000;

using Instant = std::chrono::steady_clock::time_point;

std::chrono::milliseconds session_timeout(const Cluster& cluster) {
    const Properties& given = cluster.given(Role::Consumer);
    const auto found = given.find("session.timeout.ms");
    return std::chrono::milliseconds(found == given.end()
                                         ? usual_session_ms
                                         : parse_integer(found->second).value_or(usual_session_ms));
}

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
        Role::Consumer,
        {{"session.timeout.ms", concat(usual_session_ms)}, {"heartbeat.interval.ms", "500"}},
        required);
    rd_kafka_conf_set_events(config.get(), RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_ERROR);
    // A member leaves by itself, within a time limit that closing would not have.
    return {cluster.connect(Role::Consumer, std::move(config)).release(), [](rd_kafka_t* handle) {
                rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
            }};
}

/// Hears once that a member's client is of no more use, and how long to wait before joining again.
using OnExpelled = std::function<void(std::chrono::seconds pause)>;

/// The group serves for its list of members and its fence. librdkafka has no custom assignor, so
/// its assignment is passed over, and each member works out the same SlotPlan. One that sees the
/// members of a later generation than its own can do no harm, since its fence is void by then.
class Member final : public Membership {
public:
    Member(Cluster& cluster, std::shared_ptr<rd_kafka_t> client, GroupOptions options,
           int32_t partitions, OnExpelled on_expelled)
        : cluster_(cluster),
          on_expelled_(std::move(on_expelled)),
          client_(std::move(client)),
          options_(std::move(options)),
          slots_(partitions - (options_.keeps_notes ? 1 : 0)),
          notes_{options_.topic, Partition{partitions - 1}},
          session_(session_timeout(cluster)) {
        rd_kafka_poll_set_consumer(client_.get());
        queue_.reset(rd_kafka_queue_get_consumer(client_.get()));
        const TopicPartition all{options_.topic, Partition{RD_KAFKA_PARTITION_UA}};
        const Code code = rd_kafka_subscribe(client_.get(), partition_list({&all, 1}, 0).get());
        if (code != no_error) {
            cluster.fail(concat("join group ", options_.group), code);
        }
        thread_ = std::jthread([this](const std::stop_token& stop) {
            while (!stop.stop_requested()) {
                serve(unplanned_ ? retry_ms
                                 : static_cast<int>(
                                       std::min<int64_t>(longest_poll_ms, session_.count() / 8)));
                plan();
                renew();
            }
        });
    }

    ~Member() override {
        thread_.request_stop();
        rd_kafka_queue_yield(queue_.get());
        thread_.join();
        options_.on_change = nullptr;
        on_expelled_ = nullptr;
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
                assign();
            } else {
                rd_kafka_assign(client_.get(), nullptr);
            }
        } else if (type == RD_KAFKA_EVENT_OFFSET_COMMIT) {
            const auto renewed = std::exchange(renewing_, nullptr);
            const Code code = rd_kafka_event_error(event.get());
            // A note that is too long is refused only after the member has been checked.
            if (renewed &&
                (code == no_error || code == RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE)) {
                renewed->lease = renewal_sent_at_ + (session_ * 9 / 10);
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
        // A member that is joining can be thrown out by its own earlier request, which was delayed.
        // One that is well has more likely been replaced, and would only throw out the other.
        const auto pause = last_fence_ && last_fence_->is_current()
                               ? std::chrono::ceil<std::chrono::seconds>(6 * session_)
                               : std::chrono::seconds(1);
        revoke();
        if (const OnExpelled on_expelled = std::exchange(on_expelled_, nullptr)) {
            logging::error(cluster_.name(), ": ", message, ". This server joins again in ",
                           pause.count(), " s. Does another have the member id ", options_.member,
                           "?");
            on_expelled(pause);
        }
    }

    void revoke() {
        if (!told_empty_) {
            tell({});
        }
        told_empty_ = true;
        assigned_ = false;
        unplanned_.reset();
        fence_.reset();
    }

    void assign() {
        auto fence = std::make_shared<GroupFence>();
        // Now, while the generation is that of these partitions. Later it might vouch for a member
        // that has lost them and joined again.
        fence->metadata.reset(rd_kafka_consumer_group_metadata(client_.get()));
        fence->topic = options_.topic;
        // The partitions are only held. Whoever wants their records opens a cursor.
        rd_kafka_assign(client_.get(), partition_list({}).get());
        if (fence->metadata) {
            assigned_ = true;
            unplanned_ = std::move(fence);
        }
    }

    void plan() {
        if (!unplanned_) {
            return;
        }
        const Instant asked_at = std::chrono::steady_clock::now();
        const auto last = options_.keeps_notes ? read_note(client_.get(), notes_) : std::string();
        const auto members = stable_members(cluster_, client_.get(), options_.group);
        if (!last || !members || std::ranges::count(*members, options_.member) == 0) {
            return;
        }
        Assignment assignment{.fence = unplanned_, .members = *members};
        try {
            const SlotPlan plan(*last, slots_, *members);
            assignment.successions = plan.successions();
            note_ = options_.keeps_notes ? plan.save() : "";
        } catch (const Error& error) {
            logging::error("this server takes no slots: ", error.what());
            unplanned_.reset();
            return;
        }
        for (int32_t slot = 0; slot < slots_; ++slot) {
            if (assignment.successions[slot].front() == options_.member) {
                assignment.partitions.push_back(Partition{slot});
            }
        }
        last_fence_ = fence_ = std::move(unplanned_);
        fence_->assigned = assignment.partitions;
        fence_->lease = asked_at + (session_ / 4);
        renew_at_ = {};
        renew();
        told_empty_ = false;
        tell(assignment);
    }

    /// librdkafka does not tell of its heartbeats. The coordinator takes an offset as one too.
    void renew() {
        const Instant now = std::chrono::steady_clock::now();
        if (fence_ && !renewing_ && now >= renew_at_ &&
            write_note(client_.get(), notes_, note_, queue_.get())) {
            renewing_ = fence_;
            renewal_sent_at_ = now;
            renew_at_ = now + (session_ / 4);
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
    OnExpelled on_expelled_;
    std::shared_ptr<rd_kafka_t> client_;
    GroupOptions options_;
    int32_t slots_;
    TopicPartition notes_;
    std::chrono::milliseconds session_;
    Queue queue_;
    /// The fence of this generation, before and after its plan is known.
    std::shared_ptr<GroupFence> unplanned_;
    std::shared_ptr<GroupFence> fence_;
    std::shared_ptr<GroupFence> last_fence_;
    std::string note_;
    /// The fence whose lease the outstanding note renews.
    std::shared_ptr<GroupFence> renewing_;
    Instant renewal_sent_at_;
    Instant renew_at_;
    bool assigned_ = false;
    bool told_empty_ = false;
    std::jthread thread_;
};

/// Replaces its Member whenever that has been expelled.
class LastingMember final : public Membership {
public:
    using Join = std::function<std::unique_ptr<Member>(OnExpelled)>;

    explicit LastingMember(Join join)
        : join_(std::move(join)),
          member_(join_again()),
          thread_([this](const std::stop_token& stop) { run(stop); }) {}

private:
    std::unique_ptr<Member> join_again() {
        return join_([this](std::chrono::seconds pause) { retry_after(pause); });
    }

    void retry_after(std::chrono::seconds pause) {
        const std::scoped_lock lock(mutex_);
        pause_ = pause;
        changed_.notify_one();
    }

    /// False if it was stopped first.
    bool await_retry(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, stop, [this] { return pause_.count() != 0; });
        changed_.wait_for(lock, stop, std::exchange(pause_, {}), [] { return false; });
        return !stop.stop_requested();
    }

    void run(const std::stop_token& stop) {
        while (await_retry(stop)) {
            try {
                member_.reset();
                member_ = join_again();
            } catch (const Error& error) {
                logging::warn("cannot join the other servers, and will try again: ", error.what());
                retry_after(std::chrono::seconds(1));
            }
        }
    }

    Join join_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::chrono::seconds pause_{0};
    std::unique_ptr<Member> member_;
    std::jthread thread_;
};

}  // namespace

std::unique_ptr<Membership> Groups::join(GroupOptions options) {
    return std::make_unique<LastingMember>([this,
                                            options = std::move(options)](OnExpelled on_expelled) {
        auto client = make_group_client(cluster_, options.group, options.member);
        const Metadata metadata = cluster_.metadata(
            client.get(), topic_handle(client.get(), options.topic).get(), cluster_.deadline());
        if (metadata->topic_cnt == 1 && is_missing(metadata->topics[0].err)) {
            throw Error(concat("topic ", options.topic, " does not exist on ", cluster_.name()));
        }
        const int32_t partitions = metadata->topic_cnt == 1 ? metadata->topics[0].partition_cnt : 0;
        if (partitions < (options.keeps_notes ? 2 : 1)) {
            cluster_.unavailable(concat("join group ", options.group), "its topic is not ready");
        }
        {
            const std::scoped_lock lock(mutex_);
            members_[options.group] = client;
        }
        return std::make_unique<Member>(cluster_, std::move(client), options, partitions,
                                        std::move(on_expelled));
    });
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
