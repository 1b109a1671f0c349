#include "net/connection.h"

#include <exception>
#include <utility>

#include "core/log.h"

namespace weir::net {
namespace {

// Most connections are idle, so only one that fills the small buffer gets the large one.
constexpr size_t small_read = size_t{4} << 10U;
constexpr size_t large_read = size_t{64} << 10U;

// Closing a socket that has unread bytes resets it, and the client loses the refusal that it was
// just sent. So the rest of its request is read and dropped for a while.
constexpr std::chrono::seconds linger{10};

}  // namespace

void Connection::start(std::unique_ptr<Protocol> protocol) {
    protocol_ = std::move(protocol);
    buffer_.resize(small_read);
    read();
}

void Connection::advance() {
    if (!protocol_) {
        return;
    }
    try {
        run_protocol();
    } catch (const std::exception& error) {
        logging::warn("Closing a client's connection: ", error.what());
        close();
        return;
    }
    if (sending_.empty() && !output_.empty()) {
        sending_ = std::exchange(output_, {});
        active_ = std::chrono::steady_clock::now();
        later_([self = shared_from_this()] { self->write(); });
    }
    if (phase_ == Protocol::Phase::Finished) {
        input_.clear();
        if (sending_.empty() && !std::exchange(ended_writing_, true)) {
            stream_->end_writing();
        }
    }
    if (!reading_ && input_.size() < head_limit) {
        read();
    }
}

void Connection::run_protocol() {
    while (phase_ != Protocol::Phase::Finished) {
        phase_ = protocol_->advance(input_, output_);
        std::unique_ptr<Protocol> successor = protocol_->successor();
        if (!successor) {
            return;
        }
        protocol_ = std::move(successor);
    }
}

void Connection::read() {
    reading_ = true;
    stream_->read_some(buffer_, [self = shared_from_this()](size_t size) { self->on_read(size); });
}

void Connection::on_read(size_t size) {
    reading_ = false;
    if (size == 0) {
        close();
        return;
    }
    has_spoken_ = true;
    input_.append(buffer_, 0, size);
    if (size == buffer_.size()) {
        buffer_.resize(large_read);
    }
    if (phase_ == Protocol::Phase::Listening && sending_.empty()) {
        active_ = std::chrono::steady_clock::now();
    }
    later_([self = shared_from_this()] { self->advance(); });
}

void Connection::write() {
    stream_->write_some(std::string_view(sending_).substr(sent_),
                        [self = shared_from_this()](size_t size) { self->on_written(size); });
}

void Connection::on_written(size_t size) {
    if (size == 0) {
        close();
        return;
    }
    active_ = std::chrono::steady_clock::now();
    sent_ += size;
    if (sent_ < sending_.size()) {
        write();
        return;
    }
    std::string().swap(sending_);
    sent_ = 0;
    // A protocol that stopped at a full output goes on only once that has been taken.
    if (!output_.empty()) {
        sending_ = std::exchange(output_, {});
        write();
    }
    advance();
}

void Connection::drop_overdue(Time now, const ServerLimits& limits) {
    if (is_overdue(now, limits)) {
        close();
    } else {
        protocol_->drop_overdue(now);
    }
}

bool Connection::is_overdue(Time now, const ServerLimits& limits) const {
    const auto quiet = now - active_;
    if (!sending_.empty()) {
        return quiet > limits.stall;
    }
    if (phase_ == Protocol::Phase::Finished) {
        return quiet > linger;
    }
    // A handshake of TLS that drags on ends here too.
    if (!has_spoken_ && quiet > limits.head) {
        return true;
    }
    return phase_ == Protocol::Phase::Listening && quiet > limits.idle;
}

void Connection::close() {
    if (protocol_) {
        protocol_.reset();
        stream_->close();
        on_close_(*this);
    }
}

}  // namespace weir::net
