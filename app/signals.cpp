#include "app/signals.h"

#include <csignal>
#include <cstdlib>
#include <utility>

#include <pthread.h>

namespace weir {

StopSignals::StopSignals(std::function<void(int signal)> on_signal) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    listener_ =
        std::jthread([signals, on_signal = std::move(on_signal)](const std::stop_token& stop) {
            int signal = 0;
            for (bool first = true; sigwait(&signals, &signal) == 0 && !stop.stop_requested();
                 first = false) {
                if (!first) {
                    std::_Exit(signal_status(signal));
                }
                on_signal(signal);
            }
        });
}

StopSignals::~StopSignals() {
    listener_.request_stop();
    pthread_kill(listener_.native_handle(), SIGINT);
}

}  // namespace weir
