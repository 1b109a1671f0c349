#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/type.h"

namespace weir {

/// How the key or the value of a topic's records holds its columns.
struct FormatSpec {
    /// "JSON", "KAFKA" and so on.
    std::string name;
    std::vector<Field> columns;
    bool is_key = false;
    /// The only column is written bare, with no object around it.
    bool unwrapped = false;
    /// What only some formats take, such as "DELIMITER".
    std::map<std::string, std::string> options;

    bool operator==(const FormatSpec&) const = default;
};

}  // namespace weir
