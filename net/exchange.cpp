#include "net/exchange.h"

#include <atomic>
#include <exception>
#include <utility>

#include "core/log.h"

namespace weir::net {
namespace {

constexpr size_t duplex_backlog = size_t{256} << 10U;

template <typename Work>
void guarded(Handler& handler, Response& response, Work work) {
    try {
        work();
    } catch (const std::exception& error) {
        logging::error("A request failed: ", error.what());
        handler.refuse(500, error.what(), response);
    }
}

}  // namespace

struct Exchange::Inflow {
    BodyReader reader;
    std::atomic<bool> busy = false;
};

Exchange::Exchange(Context context, Request head, uint64_t announced_size)
    : context_(std::move(context)),
      request_(std::make_shared<Request>(std::move(head))),
      response_(std::make_shared<Response>(context_.wake)),
      handling_(context_.handler->handling(*request_)) {
    if (handling_ == Handling::Duplex) {
        inflow_ = std::make_shared<Inflow>();
        inflow_->reader = context_.handler->open_duplex(*request_, response_);
    }
    check_size(announced_size);
}

void Exchange::check_size(uint64_t size) {
    const size_t limit = context_.limits->body_bytes;
    if (size > limit && !is_duplex()) {
        refuse(413, concat("The request's body is larger than the limit of ", limit,
                           " bytes. Send it in several requests."));
    }
}

void Exchange::refuse(int status, const std::string& reason) {
    if (!std::exchange(refused_, true)) {
        std::string().swap(request_->body);
        context_.handler->refuse(status, reason, *response_);
    }
}

bool Exchange::wants_body() const {
    return !is_duplex() || request_->body.size() < duplex_backlog;
}

void Exchange::add_body(std::string_view data) {
    check_size(request_->body.size() + data.size());
    if (!refused_) {
        request_->body += data;
    }
}

void Exchange::end_body() {
    end_is_due_ = true;
    if (refused_ || is_duplex()) {
        return;
    }
    auto job = [handler = context_.handler, request = request_, response = response_] {
        guarded(*handler, *response, [&] { handler->handle(*request, response); });
    };
    if (handling_ == Handling::Quick) {
        job();
    } else {
        submit(std::move(job));
    }
}

void Exchange::submit(std::function<void()> job) {
    if (!context_.pool->submit(std::move(job))) {
        refuse(503, "The server has too many requests waiting. Try again later.");
    }
}

Response::Output Exchange::take() {
    Response::Output output = response_->take();
    feed();
    return output;
}

void Exchange::feed() {
    if (!is_duplex() || refused_ || inflow_->busy || (request_->body.empty() && !end_is_due_) ||
        !response_->has_room(nullptr)) {
        return;
    }
    inflow_->busy = true;
    submit([context = context_, inflow = inflow_, response = response_,
            data = std::exchange(request_->body, {}), last = std::exchange(end_is_due_, false)] {
        guarded(*context.handler, *response, [&] { inflow->reader(data, last); });
        inflow->busy = false;
        context.wake();
    });
}

}  // namespace weir::net
