#include "net/thread_pool.h"

#include <chrono>
#include <system_error>
#include <utility>

namespace weir::net {
namespace {

constexpr std::chrono::seconds idle_life{10};

}  // namespace

bool ThreadPool::submit(std::function<void()> job) {
    std::unique_lock lock(mutex_);
    const size_t load = running_ + jobs_.size();
    if (stopped_ || load >= max_threads_ + max_waiting_) {
        return false;
    }
    if (load >= threads_.size() && threads_.size() < max_threads_) {
        const auto slot = threads_.emplace(threads_.end());
        try {
            *slot = std::thread([this, slot] { work(slot); });
        } catch (const std::system_error&) {
            threads_.erase(slot);
            return false;
        }
    }
    if (load + 1 >= threads_.size()) {
        all_needed_ = std::chrono::steady_clock::now();
    }
    jobs_.push_back(std::move(job));
    lock.unlock();
    wanted_.notify_one();
    return true;
}

void ThreadPool::work(Threads::iterator self) {
    std::unique_lock lock(mutex_);
    while (wanted_.wait_for(lock, idle_life, [this] { return stopped_ || !jobs_.empty(); })) {
        if (stopped_) {
            return;
        }
        std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        ++running_;
        lock.unlock();
        job();
        job = nullptr;
        lock.lock();
        --running_;
        // Threads take turns, so after a burst a trickle of jobs would keep them all from idling.
        if (!stopped_ && jobs_.empty() &&
            std::chrono::steady_clock::now() - all_needed_ > idle_life) {
            break;
        }
    }
    if (retired_.joinable()) {
        retired_.join();
    }
    retired_ = std::move(*self);
    threads_.erase(self);
}

void ThreadPool::stop() {
    std::unique_lock lock(mutex_);
    stopped_ = true;
    Threads threads = std::exchange(threads_, {});
    threads.push_back(std::move(retired_));
    const auto dropped = std::exchange(jobs_, {});
    lock.unlock();
    wanted_.notify_all();
    for (std::thread& thread : threads) {
        if (thread.joinable()) {
            thread.join();
        }
    }
}

}  // namespace weir::net
