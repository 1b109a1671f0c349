#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace weir {

/// Wakes one thread, and brings it jobs. Any thread may post and wake.
class Mailbox {
public:
    using Job = std::function<void()>;

    void post(Job job) {
        {
            const std::scoped_lock lock(mutex_);
            jobs_.push_back(std::move(job));
        }
        wake();
    }

    void wake() {
        if (!is_woken_.exchange(true)) {
            const std::scoped_lock lock(mutex_);
            woken_.notify_one();
        }
    }

    /// Takes the jobs. A `wake` from now on ends the next `wait`.
    std::vector<Job> collect() {
        if (!is_woken_.exchange(false)) {
            return {};
        }
        const std::scoped_lock lock(mutex_);
        return std::exchange(jobs_, {});
    }

    void wait(std::chrono::steady_clock::time_point deadline) {
        std::unique_lock lock(mutex_);
        woken_.wait_until(lock, deadline, [&] { return is_woken_.load(); });
    }

private:
    std::mutex mutex_;
    std::condition_variable woken_;
    std::vector<Job> jobs_;
    std::atomic<bool> is_woken_ = false;
};

}  // namespace weir
