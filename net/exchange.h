#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "net/protocol.h"

namespace weir::net {

/// One request on its way to the handler, and its response. It holds the rules that are the same in
/// every version of HTTP. Only the network's thread calls it. Destroying it closes the response.
class Exchange {
public:
    /// `announced_size` is that of the body, or 0 if it is not known.
    Exchange(Context context, Request head, uint64_t announced_size);
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;
    ~Exchange() { response_->close(); }

    /// False while the handler of a duplex request is behind.
    bool wants_body() const;
    void add_body(std::string_view data);
    void end_body();

    /// Answers without the handler's routes. The rest of the body is then ignored.
    void refuse(int status, const std::string& reason);
    bool is_refused() const { return refused_; }
    bool is_duplex() const { return inflow_ != nullptr; }

    const Request& request() const { return *request_; }

    /// What the handler has written since the last call.
    Response::Output take();
    /// Hands a duplex request's handler more of the body, if it is ready. Call it when woken.
    void feed();

private:
    struct Inflow;

    void check_size(uint64_t size);
    void submit(std::function<void()> job);

    Context context_;
    std::shared_ptr<Request> request_;
    std::shared_ptr<Response> response_;
    Handling handling_;
    std::shared_ptr<Inflow> inflow_;
    bool end_is_due_ = false;
    bool refused_ = false;
};

}  // namespace weir::net
