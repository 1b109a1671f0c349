#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rest/service.h"

// Reads the JSON bodies of requests. Each throws Error, naming the field at fault. An empty body
// reads as an empty object.
namespace weir::rest {

/// The body of /ksql, /query or /query-stream. Each takes the others' field names too.
SqlRequest read_sql_request(std::string_view body);

/// The first line sent to /inserts-stream. The target's name comes in the place of `sql`.
SqlRequest read_insert_request(std::string_view line);

/// One partition, unless it says otherwise.
int32_t read_partitions(std::string_view body);

/// A string that must be there.
std::string read_text_field(std::string_view body, const char* name);

/// An array of strings, which may be missing.
std::vector<std::string> read_text_list(std::string_view body, const char* name);

/// Exactly one JSON value.
bool is_json(std::string_view text);

}  // namespace weir::rest
