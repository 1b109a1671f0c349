#pragma once

#include <cstdint>
#include <string>

#include "planner/query/select.h"

namespace weir::planning {

/// The query's WINDOW clause, with its default grace period and retention, or no window.
/// The default is no less than `least_grace`.
plan::Window plan_window(const ast::Query& query, Purpose purpose, int64_t least_grace = 0);
/// The default grace period of a window of that size, but for EMIT FINAL.
int64_t usual_grace(int64_t size);

/// What a topic's readers need to tell a window's end from its key.
plan::Window key_window(const plan::Window& window);

/// The zone's id, for a window of that kind.
std::string checked_time_zone(const std::string& name, plan::WindowKind kind, Span span);

/// Refuses a length of time so long that adding it to a timestamp could overflow.
int64_t checked_millis(const ast::Duration& duration);

/// "90 MINUTES", in the largest unit that divides it.
std::string describe_millis(int64_t millis);
/// "TUMBLING (SIZE 1 HOUR)", "no window" and so on, with all that the window has.
std::string describe(const plan::Window& window);

}  // namespace weir::planning
