#include "app/testing/watermarks.h"

#include <algorithm>
#include <future>
#include <set>

#include "core/text.h"
#include "planner/planner.h"

namespace weir::testing {
namespace {

void add_upstream_first(const Catalog& catalog, const Source& source, std::set<const Source*>& seen,
                        std::vector<const Source*>& streams) {
    if (!seen.insert(&source).second) {
        return;
    }
    for (const auto& [id, query] : catalog.queries()) {
        const Source* sink = catalog.find_source(query->sink);
        if (sink == nullptr || sink->topic.name != source.topic.name) {
            continue;
        }
        for (const std::string& name : query->sources) {
            if (const Source* input = catalog.find_source(name)) {
                add_upstream_first(catalog, *input, seen, streams);
            }
        }
    }
    if (!source.is_table) {
        streams.push_back(&source);
    }
}

/// Keeps the highest value of a query's one column.
class Highest final : public RowSink {
public:
    int64_t await() { return result_.get_future().get(); }

    void write(std::span<const ResultRow> rows) override {
        for (const ResultRow& row : rows) {
            highest_ = std::max(highest_, row.columns.front().as_int());
        }
    }

    bool has_room(const std::function<void()>& /*wake*/) override { return true; }
    bool is_closed() const override { return false; }

    void finish(QueryEnd end, const std::string& message) override {
        if (end == QueryEnd::Failed) {
            result_.set_exception(std::make_exception_ptr(Error(message)));
        } else {
            result_.set_value(highest_);
        }
    }

private:
    int64_t highest_ = 0;
    std::promise<int64_t> result_;
};

}  // namespace

std::vector<const Source*> streams_to_advance(const Catalog& catalog,
                                              const ast::AdvanceTime& advance) {
    if (advance.source) {
        const Source& source = resolve_source(catalog, *advance.source);
        if (source.is_table) {
            throw SqlError(advance.source->span,
                           concat(source.name, " is a table, and only a stream has a watermark."));
        }
        return {&source};
    }
    std::set<const Source*> seen;
    std::vector<const Source*> streams;
    for (const auto& [name, source] : catalog.sources()) {
        add_upstream_first(catalog, *source, seen, streams);
    }
    return streams;
}

int64_t watermark_of_rows(Server& server, const Source& stream) {
    auto highest = std::make_shared<Highest>();
    const std::string sql = concat("SELECT ROWTIME FROM ", quote_name(stream.name), ";");
    server.query({sql}, [&](const rest::QueryHeader&) { return highest; });
    return std::max<int64_t>(highest->await() - stream.time.delay, 0);
}

}  // namespace weir::testing
