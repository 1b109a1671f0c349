#pragma once

#include <optional>
#include <vector>

#include "planner/query/select.h"

namespace weir::planning {

/// For a persistent or push query with ORDER BY.
[[noreturn]] void refuse_endless_order(const ast::Query& query);

/// The ORDER BY of a query that ends.
class OrderBy {
public:
    OrderBy(const ast::Query& query, const BindContext& context);

    /// The query, with more columns at the end of its SELECT list where it is ordered by others.
    const ast::Query& query() const { return query_; }

    /// Sorts what `query` selects, and takes those columns off again.
    void plan(Selection& selection) const;

private:
    const ResultColumn& find(size_t key, const std::vector<ResultColumn>& columns) const;

    ast::Query query_;
    /// For each key, its item of the SELECT list. None if it goes by position or by name.
    std::vector<std::optional<size_t>> items_;
};

}  // namespace weir::planning
