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

/// The first line sent to /inserts-stream.
struct InsertRequest {
    enum class Mode : uint8_t {
        Stream,  ///< rows are written as they arrive, and each is acknowledged
        Batch,   ///< they are written when the request ends, and the last is acknowledged
        Check,   ///< as Batch, but nothing is written, and every bad row is reported
    };

    /// The target's name comes in the place of `sql`.
    SqlRequest request;
    Mode mode = Mode::Stream;
};
InsertRequest read_insert_request(std::string_view line);

/// A name as clients write it in JSON: in any case, or exact between backticks or double quotes.
std::string name_in_json(std::string_view text);

/// One partition, unless it says otherwise.
int32_t read_partitions(std::string_view body);

/// A string that must be there.
std::string read_text_field(std::string_view body, const char* name);

/// An array of strings, which may be missing.
std::vector<std::string> read_text_list(std::string_view body, const char* name);

/// Exactly one JSON value.
bool is_json(std::string_view text);

}  // namespace weir::rest
