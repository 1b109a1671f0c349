#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "net/protocol.h"

namespace weir::net {

/// One request on its way to the handler, and its response. It holds the rules that are the same in
/// every version of HTTP. Only the network's thread calls it, and destroying it closes the
/// response.
class Exchange {
public:
    /// `announced_size` is that of the body, or 0 if it is not known.
    Exchange(Context context, Request head, uint64_t announced_size);
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;
    ~Exchange() { response_->close(); }

    void add_body(std::string_view data);
    void end_body();

    /// Answers without the handler's routes. The rest of the body is then ignored.
    void refuse(int status, const std::string& reason);
    bool is_refused() const { return refused_; }

    const Request& request() const { return *request_; }
    Response& response() { return *response_; }

private:
    void check_size(uint64_t size);

    Context context_;
    std::shared_ptr<Request> request_;
    std::shared_ptr<Response> response_;
    bool refused_ = false;
};

}  // namespace weir::net
