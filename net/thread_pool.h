#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace weir::net {

/// Threads for work that blocks. They start when they are needed, and end when they have been idle.
class ThreadPool {
public:
    ThreadPool(size_t max_threads, size_t max_waiting)
        : max_threads_(max_threads), max_waiting_(max_waiting) {}
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool() { stop(); }

    /// False if too many jobs wait already. A job must not throw.
    bool submit(std::function<void()> job);

    /// Drops the jobs that wait, and returns when the running ones have ended.
    void stop();

private:
    using Threads = std::list<std::thread>;

    void work(Threads::iterator self);

    size_t max_threads_;
    size_t max_waiting_;
    std::mutex mutex_;
    std::condition_variable wanted_;
    std::deque<std::function<void()>> jobs_;
    Threads threads_;
    /// The last thread that ended by itself, which the next one joins.
    std::thread retired_;
    /// When a job last found no thread to spare.
    std::chrono::steady_clock::time_point all_needed_;
    size_t running_ = 0;
    bool stopped_ = false;
};

}  // namespace weir::net
