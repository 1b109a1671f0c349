#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "planner/planner.h"
#include "rest/service.h"
#include "runtime/engine.h"
#include "server/deployment.h"

namespace weir {

/// Applications send one SELECT again and again, each time with another key. This keeps what was
/// planned for it, so that the next costs no parsing, planning or thread. Any thread may call it.
///
/// It takes a SELECT of plain columns from a table with no windows, whose WHERE does nothing but
/// give each key column a string or a whole number.
class PreparedLookups {
public:
    /// The engine outlives it.
    explicit PreparedLookups(Engine& engine);
    ~PreparedLookups();

    /// Keeps the query if it is such a lookup. It was planned from the request, in the deployment.
    void learn(const rest::SqlRequest& request, const ast::Query& select,
               const TransientQuery& plan, const std::shared_ptr<const Deployment>& deployment);

    /// As `Service::query_at_once`. `open` gets the result's columns.
    bool answer(
        const rest::SqlRequest& request, const std::shared_ptr<const Deployment>& deployment,
        const std::function<std::shared_ptr<RowSink>(const std::vector<rest::Column>&)>& open);

private:
    struct Lookup;

    Engine& engine_;
    std::mutex mutex_;
    /// What all the lookups were planned in.
    std::shared_ptr<const Deployment> deployment_;
    /// By the request with its keys left out.
    std::unordered_map<std::string, std::unique_ptr<Lookup>> lookups_;
};

}  // namespace weir
