#include "broker/embedded/cleaner.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "broker/embedded/compaction.h"
#include "core/log.h"

namespace weir::embedded {
namespace {

constexpr int64_t minute = 60'000;
constexpr int64_t longest_sleep = 60 * minute;

/// A little late, so that a busy topic is trimmed in a few large steps.
int64_t expiry(int64_t appended_at, int64_t retention_ms) {
    return appended_at + retention_ms + std::clamp(retention_ms / 10, int64_t{1}, minute);
}

}  // namespace

Cleaner::Cleaner(Log& log, const Clock& clock) : log_(log), clock_(clock) {
    for (const auto& topic : log.topics()) {
        if (topic->policy.compact || topic->policy.retention_ms) {
            for (int32_t i = 0; i < topic->spec.partitions; ++i) {
                schedule(topic, Partition{i}, clock.now());
            }
        }
    }
}

void Cleaner::appended(const std::shared_ptr<const Topic>& topic, Partition partition) {
    const TopicPolicy& policy = topic->policy;
    if (needs_compaction(policy, log_.extent({topic->id, partition}).value_or(Extent{}))) {
        schedule(topic, partition, clock_.now());
    } else if (policy.retention_ms) {
        schedule(topic, partition, expiry(clock_.now(), *policy.retention_ms));
    }
}

void Cleaner::schedule(const std::shared_ptr<const Topic>& topic, Partition partition,
                       int64_t due) {
    const std::scoped_lock lock(mutex_);
    Job& job = jobs_.try_emplace({topic->id, partition}, Job{topic, INT64_MAX}).first->second;
    // The second case is a clock that has jumped ahead of the sleeping thread.
    if (due < job.due || job.due <= clock_.now()) {
        job.due = std::min(job.due, due);
        look_again_ = true;
        changed_.notify_one();
    }
    if (!thread_.joinable()) {
        thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
    }
}

void Cleaner::run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
        const auto first =
            std::ranges::min_element(jobs_, {}, [](const auto& job) { return job.second.due; });
        const int64_t delay = first == jobs_.end() ? INT64_MAX : first->second.due - clock_.now();
        if (delay > 0) {
            changed_.wait_for(lock, stop, std::chrono::milliseconds(std::min(delay, longest_sleep)),
                              [this] { return std::exchange(look_again_, false); });
            continue;
        }
        const auto job = jobs_.extract(first);
        const auto& topic = job.mapped().topic;
        lock.unlock();
        try {
            if (const auto due = clean(job.key(), topic->policy, stop)) {
                schedule(topic, job.key().partition, *due);
            }
        } catch (const StorageError& error) {
            logging::error("cannot clean topic ", topic->spec.name, ": ", error.what());
            schedule(topic, job.key().partition, clock_.now() + minute);
        }
        lock.lock();
    }
}

std::optional<int64_t> Cleaner::clean(PartitionId id, const TopicPolicy& policy,
                                      const std::stop_token& stop) {
    const auto due = policy.retention_ms ? expire(id, *policy.retention_ms) : std::nullopt;
    compact(log_, id, policy, clock_.now(), stop);
    return needs_compaction(policy, log_.extent(id).value_or(Extent{})) ? clock_.now() : due;
}

std::optional<int64_t> Cleaner::expire(PartitionId id, int64_t retention_ms) {
    const Extent extent = log_.extent(id).value_or(Extent{});
    const int64_t now = clock_.now();
    Offset start = extent.start;
    std::optional<int64_t> due;
    log_.scan(id, extent.start, extent.end, [&](Offset last, BytesView stored) {
        ByteReader in(stored);
        const int64_t appended_at = BatchHead::decode(in).appended_at;
        if (appended_at + retention_ms >= now) {
            due = expiry(appended_at, retention_ms);
            return false;
        }
        start = after(last);
        return true;
    });
    log_.trim(id, start);
    return due;
}

}  // namespace weir::embedded
