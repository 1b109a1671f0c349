#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/response.h"
#include "rest/service.h"

namespace weir::rest {

/// One request to /inserts-stream: a line that names the target, then a line for each row. Each row
/// runs as an INSERT ... VALUES, and those that arrive together share a commit. Each is
/// acknowledged when it is durable. An error ends the response.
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
    void acknowledge(net::Pieces& replies, std::string_view json);
    void fail(const StatementError& error);
    void end();

    Service* service_;
    std::shared_ptr<net::Response> response_;
    bool as_array_;
    std::string partial_line_;
    SqlRequest request_;
    std::optional<SourceDescription> target_;
    std::vector<std::string> statements_;
    int64_t sequence_ = 0;
    bool ended_ = false;
};

}  // namespace weir::rest
