#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>

namespace weir::rest {

/// How long a server's queries stay paused for clients that do not read.
struct Patience {
    explicit Patience(std::chrono::milliseconds timeout) : longest(timeout) {}

    std::chrono::milliseconds longest;
    /// The paused queries that each hold one of the threads that serve requests.
    std::atomic<int> held_threads = 0;
};

/// Times one query's pauses. One thread calls it at a time.
class Pause {
public:
    Pause(std::shared_ptr<Patience> patience, bool holds_thread)
        : patience_(std::move(patience)), threads_(holds_thread ? 1 : 0) {}
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { end(); }

    /// Begins a pause, or goes on with it. Returns the time that it was allowed, once that is over.
    std::optional<std::chrono::milliseconds> go_on();
    void end();

private:
    std::shared_ptr<Patience> patience_;
    int threads_;
    std::optional<std::chrono::steady_clock::time_point> since_;
};

}  // namespace weir::rest
