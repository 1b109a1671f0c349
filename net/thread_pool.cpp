#include "net/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

namespace weir::net {
namespace {

constexpr std::chrono::seconds idle_life{10};
/// A job that has run for this long is taken to be blocked.
constexpr std::chrono::milliseconds brief{1};

/// More threads than this help only while jobs block. The other cores are for queries.
size_t cores_for_jobs() {
    static const size_t cores = std::max(std::thread::hardware_concurrency() / 2, 1U);
    return cores;
}

}  // namespace

bool ThreadPool::submit(std::function<void()> job) {
    std::unique_lock lock(mutex_);
    if (stopped_ || running_ + jobs_.size() >= max_threads_ + max_waiting_) {
        return false;
    }
    const Time now = Clock::now();
    jobs_.push_back({std::move(job), now});
    if (standby_ == Standby::None) {
        call_standby(now);
    } else if (standby_ == Standby::Watching && jobs_.size() == 1 && due() <= now) {
        lock.unlock();
        due_sooner_.notify_one();
        return true;
    }
    if (threads_.empty()) {
        jobs_.pop_back();
        return false;
    }
    return true;
}

ThreadPool::Time ThreadPool::due() const {
    const bool has_core = running_ < cores_for_jobs();
    return (has_core ? std::min(jobs_.front().submitted, newest_start_) : newest_start_) + brief;
}

void ThreadPool::call_standby(Time now) {
    const size_t idle = threads_.size() - running_;
    if (idle <= 1) {
        all_needed_ = now;
    }
    if (idle > 0) {
        standby_ = Standby::Called;
        called_.notify_one();
    } else if (threads_.size() < max_threads_) {
        const auto slot = threads_.emplace(threads_.end());
        try {
            *slot = std::thread([this, slot] { work(slot); });
            standby_ = Standby::Called;
        } catch (const std::system_error&) {
            threads_.erase(slot);
        }
    }
}

void ThreadPool::work(Threads::iterator self) {
    std::unique_lock lock(mutex_);
    const auto is_called = [this] { return stopped_ || standby_ == Standby::Called; };
    while (called_.wait_for(lock, idle_life, is_called)) {
        standby_ = Standby::Watching;
        while (!stopped_ && !jobs_.empty() && Clock::now() < due()) {
            due_sooner_.wait_until(lock, due());
        }
        standby_ = Standby::None;
        while (!jobs_.empty() && (running_ < cores_for_jobs() || due() <= Clock::now())) {
            run_next(lock);
        }
        if (!jobs_.empty() && standby_ == Standby::None) {
            // This thread is idle now, so it answers that call itself.
            standby_ = Standby::Called;
        }
        if (stopped_) {
            return;
        }
        // Threads take turns, so after a burst a trickle of jobs would keep them all from idling.
        if (standby_ != Standby::Called && Clock::now() - all_needed_ > idle_life) {
            break;
        }
    }
    if (retired_.joinable()) {
        retired_.join();
    }
    retired_ = std::move(*self);
    threads_.erase(self);
}

void ThreadPool::run_next(std::unique_lock<std::mutex>& lock) {
    std::function<void()> job = std::move(jobs_.front().run);
    jobs_.pop_front();
    ++running_;
    const Time start = Clock::now();
    newest_start_ = start;
    if (!jobs_.empty() && standby_ == Standby::None) {
        call_standby(start);
    }
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    --running_;
    if (newest_start_ == start) {
        newest_start_ = {};
    }
}

void ThreadPool::stop() {
    std::unique_lock lock(mutex_);
    stopped_ = true;
    Threads threads = std::exchange(threads_, {});
    threads.push_back(std::move(retired_));
    const auto dropped = std::exchange(jobs_, {});
    lock.unlock();
    called_.notify_all();
    due_sooner_.notify_all();
    for (std::thread& thread : threads) {
        if (thread.joinable()) {
            thread.join();
        }
    }
}

}  // namespace weir::net
