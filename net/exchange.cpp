#include "net/exchange.h"

#include <exception>
#include <utility>

#include "core/log.h"

namespace weir::net {
namespace {

void answer(Handler& handler, const Request& request, const std::shared_ptr<Response>& response) {
    try {
        handler.handle(request, response);
    } catch (const std::exception& error) {
        logging::error(request.method, ' ', request.path, " failed: ", error.what());
        handler.refuse(500, error.what(), *response);
    }
}

}  // namespace

Exchange::Exchange(Context context, Request head, uint64_t announced_size)
    : context_(std::move(context)),
      request_(std::make_shared<Request>(std::move(head))),
      response_(std::make_shared<Response>(context_.wake)) {
    check_size(announced_size);
}

void Exchange::check_size(uint64_t size) {
    const size_t limit = context_.limits->body_bytes;
    if (size > limit) {
        refuse(413, concat("The request's body is larger than the limit of ", limit,
                           " bytes. Send it in several requests."));
    }
}

void Exchange::refuse(int status, const std::string& reason) {
    if (!std::exchange(refused_, true)) {
        request_->body = std::string();
        context_.handler->refuse(status, reason, *response_);
    }
}

void Exchange::add_body(std::string_view data) {
    check_size(request_->body.size() + data.size());
    if (!refused_) {
        request_->body += data;
    }
}

void Exchange::end_body() {
    if (refused_) {
        return;
    }
    auto job = [handler = context_.handler, request = request_, response = response_] {
        answer(*handler, *request, response);
    };
    if (context_.handler->handling(*request_) == Handling::Quick) {
        job();
    } else if (!context_.pool->submit(std::move(job))) {
        refuse(503, "The server has too many requests waiting. Try again later.");
    }
}

}  // namespace weir::net
