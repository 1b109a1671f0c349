#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace weir {

/// Runs a flush on its own thread, a fixed time after the first write since the last one. With no
/// writes, it never wakes.
class DelayedFlush {
public:
    /// `flush` must not throw. It runs a last time at destruction if a write is waiting for it.
    DelayedFlush(std::chrono::milliseconds delay, std::function<void()> flush);
    DelayedFlush(const DelayedFlush&) = delete;
    DelayedFlush& operator=(const DelayedFlush&) = delete;
    ~DelayedFlush();

    /// Any thread may call it.
    void note_write();

private:
    void run();

    std::chrono::milliseconds delay_;
    std::function<void()> flush_;
    std::mutex mutex_;
    std::condition_variable changed_;
    bool written_ = false;
    bool closing_ = false;
    std::thread thread_;
};

}  // namespace weir
