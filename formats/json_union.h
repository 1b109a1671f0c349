#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "core/type.h"
#include "formats/json_scanner.h"

// A JSON Schema's `oneOf` is a struct with a field for each branch, of which one is not NULL.
namespace weir {

/// With its place after it, the name of such a field.
inline constexpr std::string_view union_field_prefix = "connect_union_field_";

bool is_union(const Type& type);

/// The first branch that fits the scanner's next value best. Nothing if none fits, or if the value
/// is the struct itself, written as an object. Throws DataError.
std::optional<size_t> choose_branch(std::span<const Field> branches, JsonScanner in);

}  // namespace weir
