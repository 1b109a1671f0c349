#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "net/response.h"
#include "rest/patience.h"
#include "rest/service.h"

namespace weir::rest {

enum class RowFormat : uint8_t {
    Elements,   ///< /query: an array of objects, each a header, a row or a message
    Delimited,  ///< /query-stream: the header, then a line for each row
    Array,      ///< the same as one array
    Messages,   ///< /ws/query: the columns, then a WebSocket message for each row
};

/// Writes a query's rows into a response. Unlike other sinks, any thread may end it at any time.
class QuerySink final : public RowSink {
public:
    /// A push query's header is sent at once. A pull query's waits for rows, so that an error
    /// before them still has its HTTP status.
    QuerySink(QueryHeader header, RowFormat format, std::shared_ptr<net::Response> response,
              std::shared_ptr<Patience> patience);
    QuerySink(const QuerySink&) = delete;
    QuerySink& operator=(const QuerySink&) = delete;
    ~QuerySink() override { response_->abort(); }

    void write(std::span<const ResultRow> rows) override;
    bool has_room(const std::function<void()>& wake) override;
    bool is_closed() const override { return has_ended_ || response_->is_closed(); }
    void finish(QueryEnd end, const std::string& message) override;

    void fail(const StatementError& error);

private:
    void append_header();
    void append_row(const ResultRow& row);
    void append_columns(Row columns);
    void begin_element();
    void end_element();
    void end_with(std::string_view last_element);
    void flush(net::Response::State state);

    QueryHeader header_;
    RowFormat format_;
    std::shared_ptr<net::Response> response_;
    /// Clients read a push query line by line, so each element ends its own line. That is valid
    /// JSON only where a last message is sure to follow.
    bool comma_follows_;
    bool is_array_;
    Pause pause_;
    std::atomic<bool> has_ended_ = false;

    std::mutex mutex_;
    net::Pieces unsent_;
    bool begun_ = false;
};

}  // namespace weir::rest
