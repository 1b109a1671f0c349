#pragma once

#include <optional>
#include <vector>

#include "planner/query/select.h"

namespace weir::planning {

/// What WINDOW and EMIT ask of an aggregation's steps.
class Windowing {
public:
    /// Checks them against `from`, and readies that if its windows are to be rolled up.
    Windowing(const ast::Query& query, Relation& from, const QueryContext& context);

    const plan::Window& window() const { return window_; }
    /// Even if the rows have the right key, as when each task must hear of every source partition.
    bool needs_repartition() const { return needs_repartition_; }

    /// Appends what GroupBy must carry along for LATE ROWS. Call it before the two below.
    void carry_late_rows(std::vector<plan::Expr>& arguments);
    plan::GroupBy complete(plan::GroupBy group_by) const;
    plan::Aggregate complete(plan::Aggregate aggregate) const;

private:
    void keep_late_rows(const ast::Name& stream, const Relation& from, Purpose purpose);

    ast::Emit emit_;
    plan::Window window_;
    plan::GroupBy::Input input_ = plan::GroupBy::Input::Rows;
    plan::GroupBy::Trust trust_ = plan::GroupBy::Trust::AtOnce;
    bool needs_repartition_ = false;
    /// Its topic has only columns, until the statement has defined the stream.
    std::optional<plan::LateRows> late_rows_;
    std::vector<plan::Expr> late_columns_;
};

}  // namespace weir::planning
