#include "cli/interrupt.h"

#include <atomic>

namespace weir::cli {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

InterruptWatch::InterruptWatch() {
    interrupted = false;
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) { interrupted = true; };
    sigaction(SIGINT, &action, &previous_);
}

InterruptWatch::~InterruptWatch() {
    sigaction(SIGINT, &previous_, nullptr);
}

bool InterruptWatch::is_interrupted() {
    return interrupted;
}

}  // namespace weir::cli
