#include "net/response.h"

#include <utility>

namespace weir::net {
namespace {

constexpr size_t capacity = size_t{128} << 10U;

}  // namespace

void Pieces::cut() {
    if (data.size() > (ends.empty() ? 0 : ends.back())) {
        ends.push_back(data.size());
    }
}

std::string_view Pieces::piece(size_t index) const {
    const size_t start = index == 0 ? 0 : ends[index - 1];
    return std::string_view(data).substr(start, ends[index] - start);
}

void Response::send(ResponseHead head, std::string body) {
    const std::scoped_lock lock(mutex_);
    if (begun_) {
        append({.state = State::Aborted});
    } else {
        append({.head = std::move(head), .body = {.data = std::move(body)}, .state = State::Ended});
    }
}

void Response::write(Output output) {
    const std::scoped_lock lock(mutex_);
    append(std::move(output));
}

void Response::abort() {
    write({.state = State::Aborted});
}

void Response::append(Output output) {
    if (closed_ || pending_.state != State::Open) {
        return;
    }
    if (!begun_) {
        pending_.head = std::move(output.head);
        begun_ = pending_.head.has_value();
    }
    output.body.cut();
    Pieces& body = pending_.body;
    if (body.data.empty()) {
        body = std::move(output.body);
    } else {
        for (const size_t end : output.body.ends) {
            body.ends.push_back(body.data.size() + end);
        }
        body.data += output.body.data;
    }
    claim_.set(body.data.size());
    pending_.state = output.state;
    if (!std::exchange(announced_, true)) {
        on_output_();
    }
}

bool Response::is_full() const {
    return pending_.body.data.size() >= capacity || claim_.is_too_large();
}

bool Response::has_room(const std::function<void()>& wake) {
    const std::scoped_lock lock(mutex_);
    if (is_full()) {
        on_room_ = wake;
    }
    return !is_full();
}

bool Response::wait_for_room() {
    std::unique_lock lock(mutex_);
    room_.wait(lock, [this] { return !is_full(); });
    return !closed_;
}

bool Response::is_closed() const {
    const std::scoped_lock lock(mutex_);
    return closed_;
}

Response::Output Response::take() {
    std::unique_lock lock(mutex_);
    Output output = std::exchange(pending_, {.state = pending_.state});
    claim_.set(0);
    announced_ = false;
    const std::function<void()> wake = std::exchange(on_room_, nullptr);
    lock.unlock();
    room_.notify_all();
    if (wake) {
        wake();
    }
    return output;
}

void Response::close() {
    {
        const std::scoped_lock lock(mutex_);
        closed_ = true;
    }
    take();
}

}  // namespace weir::net
