#include "runtime/replayer.h"

#include <algorithm>
#include <set>

#include "core/log.h"
#include "runtime/logged_store.h"
#include "runtime/settings.h"
#include "runtime/slot_log.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

std::vector<TopicPartition> changelogs_of(const Query& query, TaskId task) {
    std::vector<TopicPartition> changelogs;
    changelogs.reserve(query.stores(task.stage).size());
    for (const StoreInfo& store : query.stores(task.stage)) {
        changelogs.push_back({query.changelog_topic(store.name), task.partition});
    }
    return changelogs;
}

int64_t sum_of(const Offsets& offsets, std::span<const TopicPartition> partitions) {
    int64_t sum = 0;
    for (const TopicPartition& where : partitions) {
        sum += number(offsets.at(where));
    }
    return sum;
}

}  // namespace

/// Keeps all others from a task's stores.
class Replayer::Claim {
public:
    /// The caller has the board's mutex.
    Claim(Board& board, const Job& job) : board_(board), job_(job) {
        job.run->tasks.at(job.task).is_held = true;
    }

    ~Claim() {
        const std::scoped_lock lock(board_.mutex);
        TaskStatus& status = job_.run->tasks.at(job_.task);
        status.is_held = false;
        status.restoring.reset();
        status.restoring_to.reset();
        board_.needs_placing = board_.needs_placing || board_.holds(job_.run->query, job_.task);
        board_.changed.notify_all();
    }

    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;

private:
    Board& board_;
    const Job& job_;
};

Replayer::~Replayer() {
    const std::scoped_lock lock(board_.mutex);
    std::ranges::for_each(restorers_, &std::jthread::request_stop);
    standby_keeper_.request_stop();
    board_.replays_changed.notify_all();
}

void Replayer::review() {
    const std::scoped_lock lock(board_.mutex);
    // More than a small machine has cores, since each also waits for the broker and the disk.
    constexpr size_t most_restorers = 4;
    const size_t wanted = std::min(restoring_tasks().size(), most_restorers);
    while (restorers_.size() < wanted) {
        restorers_.emplace_back([this](const std::stop_token& stop) { restore_tasks(stop); });
    }
    if (!standby_keeper_.joinable() && !standby_tasks().empty()) {
        standby_keeper_ =
            std::jthread([this](const std::stop_token& stop) { keep_standbys(stop); });
    }
    board_.replays_changed.notify_all();
}

std::vector<Replayer::Job> Replayer::restoring_tasks() const {
    std::vector<Job> jobs;
    for (const auto& [id, run] : board_.queries) {
        for (const auto& [task, status] : run->tasks) {
            if (status.restoring && !status.is_held && !run->is_stopped) {
                jobs.push_back({run, task});
            }
        }
    }
    // The shortest first, so that as few queries as can be wait for a long one.
    std::ranges::sort(jobs, {}, [](const Job& job) {
        const ReplayProgress progress =
            job.run->tasks.at(job.task).restoring.value_or(ReplayProgress());
        return progress.end - progress.position;
    });
    return jobs;
}

std::vector<Replayer::Job> Replayer::standby_tasks() const {
    std::vector<Job> jobs;
    for (const auto& [id, run] : board_.queries) {
        for (const TaskId task : run->query.tasks()) {
            if (Job job{run, task}; is_standby(job)) {
                jobs.push_back(std::move(job));
            } else if (board_.assignment) {
                run->standbys.erase(task);
            }
        }
    }
    return jobs;
}

bool Replayer::is_standby(const Job& job) const {
    const Query& query = job.run->query;
    if (!board_.assignment || !board_.is_shared || job.run->is_stopped ||
        query.stores(job.task.stage).empty()) {
        return false;
    }
    const auto& heirs = board_.assignment->successions.at(number(board_.slot_of(query, job.task)));
    const auto place = std::ranges::find(heirs, board_.node);
    return place != heirs.begin() && place != heirs.end() &&
           place - heirs.begin() <=
               std::max(board_.settings.number(setting::standby_replicas),
                        query.spec().settings.number(setting::standby_replicas));
}

void Replayer::restore_tasks(const std::stop_token& stop) {
    while (true) {
        std::unique_lock lock(board_.mutex);
        std::vector<Job> jobs;
        board_.replays_changed.wait(lock, [&] {
            jobs = restoring_tasks();
            return !jobs.empty() || stop.stop_requested();
        });
        if (stop.stop_requested()) {
            return;
        }
        const Job& job = jobs.front();
        const auto checkpoint = job.run->tasks.at(job.task).restoring_to;
        const Claim claim(board_, job);
        lock.unlock();
        try {
            RangeReader reader(board_.broker);
            const auto changelogs = changelogs_of(job.run->query, job.task);
            replay(job, board_.broker.end_offsets(changelogs), *checkpoint, reader, stop);
        } catch (const std::exception& error) {
            if (!job.run->is_stopped) {
                board_.fail(*job.run, error.what());
            }
        }
    }
}

void Replayer::keep_standbys(const std::stop_token& stop) {
    constexpr auto period = 500ms;
    constexpr auto period_after_failure = 10s;
    // A thorough round also visits the stores whose changelogs have not grown.
    constexpr auto thorough_period = 30s;
    RangeReader reader(board_.broker);
    SlotLog checkpoints(board_.broker, board_.slot_topic);
    auto thorough_at = SteadyClock::now() + thorough_period;
    for (auto next = SteadyClock::now();;) {
        std::unique_lock lock(board_.mutex);
        if (board_.replays_changed.wait_until(lock, next, [&] { return stop.stop_requested(); })) {
            return;
        }
        const std::vector<Job> standbys = standby_tasks();
        lock.unlock();
        next = SteadyClock::now() + period;
        try {
            const bool is_thorough = SteadyClock::now() >= thorough_at;
            if (is_thorough) {
                read_expiries(standbys, checkpoints, reader, stop);
                thorough_at = SteadyClock::now() + thorough_period;
            }
            catch_up(standbys, reader, is_thorough ? &checkpoints : nullptr, stop);
        } catch (const std::exception& error) {
            const auto has_ended = [](const Job& job) { return job.run->is_stopped.load(); };
            if (!stop.stop_requested() && std::ranges::none_of(standbys, has_ended)) {
                logging::warn("the standbys are falling behind: ", error.what());
                next = SteadyClock::now() + period_after_failure;
            }
        }
    }
}

void Replayer::read_expiries(const std::vector<Job>& standbys, SlotLog& checkpoints,
                             RangeReader& reader, const std::stop_token& stop) const {
    // A changelog has no records of expiry, which only the checkpoints tell of.
    std::set<Partition> slots;
    for (const Job& job : standbys) {
        const auto& stores = job.run->query.stores(job.task.stage);
        if (std::ranges::count(stores, StoreKind::Segmented, &StoreInfo::kind) != 0) {
            slots.insert(board_.slot_of(job.run->query, job.task));
        }
    }
    if (!slots.empty()) {
        checkpoints.catch_up(std::vector(slots.begin(), slots.end()), false, reader, stop);
    }
}

void Replayer::catch_up(const std::vector<Job>& standbys, RangeReader& reader,
                        const SlotLog* checkpoints, const std::stop_token& stop) {
    std::vector<TopicPartition> all;
    for (const Job& job : standbys) {
        std::ranges::move(changelogs_of(job.run->query, job.task), std::back_inserter(all));
    }
    const Offsets ends = all.empty() ? Offsets() : board_.broker.end_offsets(all);
    {
        const std::scoped_lock lock(board_.mutex);
        for (const Job& job : standbys) {
            job.run->standbys[job.task].end = sum_of(ends, changelogs_of(job.run->query, job.task));
        }
    }
    for (const Job& job : standbys) {
        std::unique_lock lock(board_.mutex);
        const ReplayProgress progress = job.run->standbys[job.task];
        if (stop.stop_requested() || !is_standby(job) || job.run->tasks.at(job.task).is_held ||
            (progress.position == progress.end && checkpoints == nullptr)) {
            continue;
        }
        const Claim claim(board_, job);
        lock.unlock();
        const std::string key = job.run->query.task_key(job.task);
        replay(job, ends, checkpoints != nullptr ? checkpoints->find(key) : Checkpoint(), reader,
               stop);
    }
}

void Replayer::replay(const Job& job, const Offsets& ends, const Checkpoint& checkpoint,
                      RangeReader& reader, const std::stop_token& stop) {
    const Query& query = job.run->query;
    const std::vector<TopicPartition> changelogs = changelogs_of(query, job.task);
    const Offsets starts = board_.broker.start_offsets(changelogs);
    ReplayProgress progress{.end = sum_of(ends, changelogs)};
    int64_t done = 0;
    const auto on_progress = [&](size_t records, Offset next) {
        job.run->counters.restored_records += static_cast<int64_t>(records);
        progress.position = done + number(next);
        const std::scoped_lock lock(board_.mutex);
        if (is_standby(job)) {
            job.run->standbys[job.task] = progress;
            return !stop.stop_requested();
        }
        job.run->tasks.at(job.task).restoring = progress;
        // While the group decides, the task will most likely stay.
        return !stop.stop_requested() && !job.run->is_stopped &&
               (!board_.assignment || board_.holds(query, job.task));
    };
    for (const StoreInfo& info : query.stores(job.task.stage)) {
        const TopicPartition where{query.changelog_topic(info.name), job.task.partition};
        const auto known = checkpoint.stores.find(info.name);
        StoreCheckpoint own = known == checkpoint.stores.end() ? StoreCheckpoint() : known->second;
        LoggedStore store(board_.database, board_.clock,
                          query.local_store(info.name, job.task.partition), info.kind, where, own);
        store.discard_unless_within(starts.at(where), ends.at(where));
        if (!on_progress(0, store.replay_from()) ||
            !store.replay(ends.at(where), {reader, on_progress, stop})) {
            return;
        }
        done += number(ends.at(where));
    }
}

}  // namespace weir
