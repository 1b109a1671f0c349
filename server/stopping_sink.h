#pragma once

#include <memory>
#include <stop_token>
#include <utility>

#include "core/row_sink.h"

namespace weir {

/// Gives a cause to a query that ends because the server stops, so that its client cannot take the
/// rows so far for all of them.
class StoppingSink final : public RowSink {
public:
    StoppingSink(std::shared_ptr<RowSink> client, std::stop_token stopping)
        : client_(std::move(client)), stopping_(std::move(stopping)) {}

    void write(std::span<const ResultRow> rows) override { client_->write(rows); }
    bool has_room(const std::function<void()>& wake) override { return client_->has_room(wake); }
    bool is_closed() const override { return client_->is_closed(); }

    void finish(QueryEnd end, const std::string& message) override {
        const bool is_cut_short = end == QueryEnd::Terminated && stopping_.stop_requested();
        client_->finish(end, is_cut_short ? "the server is shutting down" : message);
    }

private:
    std::shared_ptr<RowSink> client_;
    std::stop_token stopping_;
};

}  // namespace weir
