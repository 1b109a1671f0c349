#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/response.h"
#include "rest/requests.h"
#include "rest/service.h"

namespace weir::rest {

/// One request to /inserts-stream: a line that names the target, then a line for each row. Rows
/// that arrive together share a commit, and are acknowledged when they are durable. An error ends
/// the response.
class InsertStream {
public:
    InsertStream(Service& service, std::shared_ptr<net::Response> response, bool as_array)
        : service_(&service), response_(std::move(response)), as_array_(as_array) {}

    void read(std::string_view data, bool last);

private:
    void take_lines(std::string_view data, bool last);
    void take_line(std::string_view line);
    void open(std::string_view line);
    void commit();
    void check();
    void acknowledge(size_t count);
    void reply(net::Pieces& replies, std::string_view status, const StatementError* error);
    void fail(const StatementError& error);
    void end();

    Service* service_;
    std::shared_ptr<net::Response> response_;
    bool as_array_;
    std::string partial_line_;
    std::optional<InsertRequest> insert_;
    std::vector<std::string> rows_;
    size_t held_bytes_ = 0;
    /// Of the next row to be answered.
    size_t sequence_ = 0;
    bool has_replied_ = false;
    bool ended_ = false;
};

}  // namespace weir::rest
