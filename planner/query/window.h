#pragma once

#include <cstdint>
#include <string>

#include "planner/query/select.h"

namespace weir::planning {

/// The query's WINDOW clause, with its default grace period and retention, or no window.
plan::Window plan_window(const ast::Query& query, Purpose purpose);

/// Refuses a length of time so long that adding it to a timestamp could overflow.
int64_t checked_millis(const ast::Duration& duration);

/// "90 MINUTES", in the largest unit that divides it.
std::string describe_millis(int64_t millis);
/// "TUMBLING (SIZE 1 HOUR)", "no window" and so on, with all that the window has.
std::string describe(const plan::Window& window);

}  // namespace weir::planning
