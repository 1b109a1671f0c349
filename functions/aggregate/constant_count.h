#pragma once

#include <optional>
#include <string_view>

#include "core/error.h"
#include "core/text.h"
#include "core/value.h"

namespace weir {

/// The literal that says how many values an aggregate keeps. Throws Error unless it is positive.
inline size_t constant_count(const std::optional<Value>& constant, std::string_view parameter) {
    const Value count = constant.value_or(Value());
    if (count.is_null() || count.as_int() < 1) {
        throw Error(concat(parameter, " must be 1 or more"));
    }
    return static_cast<size_t>(count.as_int());
}

}  // namespace weir
