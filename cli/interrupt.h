#pragma once

#include <csignal>

#include "core/error.h"

namespace weir::cli {

/// Ctrl-C came during something other than a push query.
class Interrupted : public Error {
public:
    using Error::Error;
};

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
