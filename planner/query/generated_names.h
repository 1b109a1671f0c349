#pragma once

#include <set>
#include <string>
#include <vector>

#include "planner/query/relation.h"

namespace weir::planning {

/// Names columns that the user did not name, as ksqlDB does. It gives no name twice, and none that
/// a source column has.
class GeneratedNames {
public:
    explicit GeneratedNames(const std::vector<RelationColumn>& columns) : columns_(columns) {}

    /// A struct field's own name, and KSQL_COL_0, KSQL_COL_1 and so on for other expressions.
    std::string for_expression(const ast::Expr& expr);

    /// The first free one of NAME, NAME_1, NAME_2 and so on. NAME_7 counts on from 7.
    std::string like(const std::string& name);

private:
    std::string numbered(const std::string& base, int64_t& number);
    bool claim(const std::string& name);

    const std::vector<RelationColumn>& columns_;
    std::set<std::string> given_;
    int64_t next_column_ = 0;
};

}  // namespace weir::planning
