#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "planner/plan.h"

// The steps of OVER, QUALIFY and ORDER BY in words. `row` is the lineage of the step's input.
namespace weir::planning {

template <typename T>
concept OrderingStep =
    std::is_same_v<T, plan::AssignWindows> || std::is_same_v<T, plan::PartitionRows> ||
    std::is_same_v<T, plan::RunningOver> || std::is_same_v<T, plan::SortedOver> ||
    std::is_same_v<T, plan::TopN> || std::is_same_v<T, plan::LastRows> ||
    std::is_same_v<T, plan::Sort>;

std::string describe(const plan::AssignWindows& windows, const std::vector<std::string>& row);
std::string describe(const plan::PartitionRows& rows, const std::vector<std::string>& row);
std::string describe(const plan::RunningOver& running, const std::vector<std::string>& row);
std::string describe(const plan::SortedOver& sorted, const std::vector<std::string>& row);
std::string describe(const plan::TopN& top, const std::vector<std::string>& row);
std::string describe(const plan::LastRows& last, const std::vector<std::string>& row);
std::string describe(const plan::Sort& sort, const std::vector<std::string>& row);

/// Makes `row` the lineage of the step itself, if it is one of these.
void trace_ordering(const plan::Step& step, std::vector<std::string>& row);

/// All that the state of a RunningOver or a TopN depends on.
std::string partitioned_state(const plan::Step& step);

}  // namespace weir::planning
