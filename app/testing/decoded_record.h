#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/testing/test_server.h"
#include "core/arena.h"
#include "core/format_spec.h"
#include "planner/catalog.h"

namespace weir::testing {

struct Cell {
    std::string name;
    Type type;
    Value value;
};

struct DecodedRecord {
    /// The source's columns, and then ROWTIME, and WINDOWSTART and WINDOWEND if it has windows.
    std::vector<Cell> cells;
    bool tombstone = false;
};

/// The values point into the arena. Throws DataError.
DecodedRecord decode_record(const Source& source, const StoredRecord& record,
                            WriterSchemas& schemas, Arena& arena);

/// None for no bytes, or bytes that spell none. The values point into the arena. Throws DataError.
std::optional<std::vector<Value>> decode_columns(const FormatSpec& format,
                                                 std::optional<BytesView> bytes, Arena& arena,
                                                 WriterSchemas* schemas = nullptr);

/// Throws Mismatch, showing both, unless the record has each expected cell and is of the same kind.
void expect_record(const DecodedRecord& expected, const DecodedRecord& actual);

/// "(ID=1, NAME='a')"
std::string to_string(const DecodedRecord& record);

}  // namespace weir::testing
