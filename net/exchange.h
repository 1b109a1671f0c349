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
    ~Exchange();

    /// False while the handler of a duplex request is behind, or the check of a password.
    bool wants_body() const;
    void add_body(std::string_view data);
    void end_body();

    /// Answers without the handler's routes. The rest of the body is then ignored.
    void refuse(int status, const std::string& reason);
    bool is_refused() const { return refused_; }
    bool is_duplex() const { return handling_ == Handling::Duplex; }

    const Request& request() const { return *request_; }
    const Context& context() const { return context_; }

    /// What the handler has written since the last call.
    Response::Output take();
    /// Goes on with what has waited: for the gate, or for a duplex request's handler. Call it when
    /// woken.
    void feed();

private:
    struct Inflow;
    struct Inquiry;

    void ask_gate();
    void apply(Admission admission);
    void dispatch();
    void count_buffered(size_t size);
    void check_size(uint64_t size);
    void submit(std::function<void()> job);

    Context context_;
    std::shared_ptr<Request> request_;
    std::shared_ptr<Response> response_;
    Handling handling_;
    std::shared_ptr<Inflow> inflow_;
    /// Present while the gate checks a password.
    std::shared_ptr<Inquiry> inquiry_;
    /// The gate's, for the response.
    Fields headers_;
    /// This request's share of `Intake::buffered`.
    size_t buffered_ = 0;
    bool end_is_due_ = false;
    bool refused_ = false;
};

}  // namespace weir::net
