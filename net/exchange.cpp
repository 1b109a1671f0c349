#include "net/exchange.h"

#include <atomic>
#include <exception>
#include <utility>

#include "core/log.h"

namespace weir::net {
namespace {

constexpr size_t backlog = size_t{256} << 10U;
/// A body up to this is never turned away for the sake of larger ones.
constexpr size_t small_body = size_t{16} << 10U;
constexpr const char* overloaded = "The server has too many requests waiting. Try again later.";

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

struct Exchange::Inquiry {
    Admission admission;
    std::atomic<bool> is_over = false;
};

Exchange::Exchange(Context context, Request head, uint64_t announced_size)
    : context_(std::move(context)),
      request_(std::make_shared<Request>(std::move(head))),
      response_(std::make_shared<Response>(context_.wake)),
      handling_(context_.handler->handling(*request_)) {
    if (context_.is_surplus) {
        refuse(503, concat("The server has reached its limit of ", context_.limits->connections,
                           " connections. Try again later."));
    } else if (!request_->method.empty()) {  // Else it is malformed, and about to be refused.
        ask_gate();
    }
    check_size(announced_size);
}

Exchange::~Exchange() {
    response_->close();
    count_buffered(0);
}

void Exchange::ask_gate() {
    Intake* const intake = context_.intake;
    if (auto admission = intake == nullptr
                             ? Admission{}
                             : intake->gate.admit_at_once(*request_, context_.entrance)) {
        apply(std::move(*admission));
        return;
    }
    inquiry_ = std::make_shared<Inquiry>();
    auto job = [context = context_, inquiry = inquiry_, response = response_, head = *request_] {
        if (!response->is_closed()) {
            guarded(*context.handler, *response, [&] {
                inquiry->admission = context.intake->gate.admit(head, context.entrance);
                inquiry->is_over = true;
                context.wake();
            });
        }
    };
    if (!intake->password_checks.submit(std::move(job))) {
        refuse(503, overloaded);
    }
}

void Exchange::apply(Admission admission) {
    request_->caller = std::move(admission.caller);
    headers_ = std::move(admission.headers);
    if (admission.status >= 400) {
        refuse(admission.status, admission.reason);
    } else if (admission.status != 0) {
        refused_ = true;
        response_->send({admission.status}, {});
    } else if (is_duplex()) {
        inflow_ = std::make_shared<Inflow>();
        inflow_->reader = context_.handler->open_duplex(*request_, response_);
    }
}

void Exchange::count_buffered(size_t size) {
    if (context_.intake != nullptr) {
        context_.intake->buffered += size - std::exchange(buffered_, size);
    }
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
        count_buffered(0);
        context_.handler->refuse(status, reason, *response_);
    }
}

bool Exchange::wants_body() const {
    return (!is_duplex() && !inquiry_) || request_->body.size() < backlog;
}

void Exchange::add_body(std::string_view data) {
    const size_t size = request_->body.size() + data.size();
    check_size(size);
    if (size > small_body && !refused_ && !inflow_ && context_.intake != nullptr) {
        count_buffered(size);
        if (context_.intake->buffered > context_.limits->buffered_bytes) {
            refuse(503, concat("The requests in progress hold over ",
                               context_.limits->buffered_bytes, " bytes. Try again later."));
        }
    }
    if (!refused_) {
        request_->body += data;
    }
}

void Exchange::end_body() {
    end_is_due_ = true;
    if (!refused_ && !is_duplex() && !inquiry_) {
        dispatch();
    }
}

void Exchange::dispatch() {
    auto job = [handler = context_.handler, request = request_, response = response_] {
        guarded(*handler, *response, [&] { handler->handle(*request, response); });
    };
    if (handling_ == Handling::Quick) {
        job();
    } else if (!context_.handler->handle_at_once(*request_, response_)) {
        submit(std::move(job));
    }
}

void Exchange::submit(std::function<void()> job) {
    if (!context_.pool->submit(std::move(job))) {
        refuse(503, overloaded);
    }
}

Response::Output Exchange::take() {
    Response::Output output = response_->take();
    if (output.head) {
        output.head->headers.insert(output.head->headers.end(), headers_.begin(), headers_.end());
    }
    feed();
    return output;
}

void Exchange::feed() {
    if (inquiry_ && inquiry_->is_over && !refused_) {
        apply(std::move(std::exchange(inquiry_, nullptr)->admission));
        if (end_is_due_) {
            end_body();
        }
        context_.wake();  // The transport may have held back some of the body.
    }
    if (!inflow_ || refused_ || inflow_->busy || (request_->body.empty() && !end_is_due_) ||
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
