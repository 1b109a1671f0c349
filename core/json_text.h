#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/type.h"
#include "core/value.h"

// JSON as ksqlDB writes it, with no spaces.
namespace weir {

/// How DATE, TIME and TIMESTAMP are written.
enum class JsonTimes : uint8_t {
    Numbers,  ///< days or milliseconds, as in topics
    Text,     ///< ISO 8601 strings, as in REST responses
};

/// Appends `text` between quotes. A byte that is not UTF-8 becomes U+FFFD.
void append_json_string(std::string& out, std::string_view text);

/// Bytes become base64, a decimal keeps its digits, a double is written as Java does, and one that
/// is not finite becomes a string. `type` gives the names of a struct's fields.
void append_json(std::string& out, Value value, const Type& type,
                 JsonTimes times = JsonTimes::Numbers);

}  // namespace weir
