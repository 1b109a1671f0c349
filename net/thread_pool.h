#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace weir::net {

/// Threads for work that blocks. They start when they are needed, and end when they have been idle.
///
/// Most jobs are brief, and cost far less in a row on one thread than each on a thread that must be
/// woken. So a job waits for a busy thread, while another stands by in case that one blocks.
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
    using Clock = std::chrono::steady_clock;
    using Time = Clock::time_point;

    struct Job {
        std::function<void()> run;
        Time submitted;
    };

    enum class Standby : uint8_t { None, Called, Watching };

    /// When the first waiting job needs a thread of its own.
    Time due() const;
    void call_standby(Time now);
    void work(Threads::iterator self);
    void run_next(std::unique_lock<std::mutex>& lock);

    size_t max_threads_;
    size_t max_waiting_;
    std::mutex mutex_;
    std::condition_variable called_;
    std::condition_variable due_sooner_;
    std::deque<Job> jobs_;
    Standby standby_ = Standby::None;
    /// When the job that began last did so, or long ago if that one has ended.
    Time newest_start_;
    Threads threads_;
    /// The last thread that ended by itself, which the next one joins.
    std::thread retired_;
    /// When a job last found no thread to spare.
    Time all_needed_;
    size_t running_ = 0;
    bool stopped_ = false;
};

}  // namespace weir::net
