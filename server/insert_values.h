#pragma once

#include <optional>
#include <string>

#include "planner/planner.h"

namespace weir {

/// The record that an INSERT ... VALUES stands for.
struct InsertedRecord {
    std::string topic;
    std::optional<Bytes> key;
    std::optional<Bytes> value;
    std::optional<int64_t> timestamp;
};

/// Plans, evaluates and encodes. Throws Error.
InsertedRecord make_record(const ast::InsertValues& statement, const PlanContext& context);

}  // namespace weir
