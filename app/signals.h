#pragma once

#include <functional>
#include <thread>

namespace weir {

/// While it lives, the first SIGTERM or SIGINT calls `on_signal` on a thread of its own, and a
/// second one ends the process at once. Make it before any other thread, since those inherit the
/// blocking of the two signals.
class StopSignals {
public:
    explicit StopSignals(std::function<void(int signal)> on_signal);
    StopSignals(const StopSignals&) = delete;
    StopSignals& operator=(const StopSignals&) = delete;
    ~StopSignals();

private:
    std::jthread listener_;
};

/// The exit status by which shells show that a signal ended a program.
constexpr int signal_status(int signal) {
    return 128 + signal;
}

}  // namespace weir
