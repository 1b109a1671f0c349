#pragma once

#include <csignal>

namespace weir::cli {

/// While one lives, Ctrl-C interrupts system calls and is noted, instead of ending the process.
class InterruptWatch {
public:
    InterruptWatch();
    InterruptWatch(const InterruptWatch&) = delete;
    InterruptWatch& operator=(const InterruptWatch&) = delete;
    ~InterruptWatch();

    /// Since the newest watch was made.
    static bool is_interrupted();

private:
    struct sigaction previous_{};
};

}  // namespace weir::cli
