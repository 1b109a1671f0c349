#pragma once

#include <optional>

#include "core/type.h"

// The conversions that happen without a CAST: along INTEGER, BIGINT, DECIMAL and DOUBLE.
namespace weir {

/// The DECIMAL that holds every value of an INTEGER, a BIGINT or a DECIMAL.
Type as_decimal(const Type& type);

/// The narrowest type that both widen to, if there is one. Two structs give the fields of both.
std::optional<Type> common_type(const Type& left, const Type& right);

}  // namespace weir
