#include "state/delayed_flush.h"

#include <utility>

namespace weir {

DelayedFlush::DelayedFlush(std::chrono::milliseconds delay, std::function<void()> flush)
    : delay_(delay), flush_(std::move(flush)), thread_([this] { run(); }) {}

DelayedFlush::~DelayedFlush() {
    {
        const std::scoped_lock lock(mutex_);
        closing_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

void DelayedFlush::note_write() {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(written_, true)) {
        changed_.notify_one();
    }
}

void DelayedFlush::run() {
    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [this] { return written_ || closing_; });
        if (!written_) {
            return;
        }
        changed_.wait_for(lock, delay_, [this] { return closing_; });
        written_ = false;
        lock.unlock();
        flush_();
        lock.lock();
    }
}

}  // namespace weir
