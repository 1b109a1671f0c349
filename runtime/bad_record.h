#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/bad_row.h"

namespace weir {

/// All that is told of a bad row, in memory of its own.
struct BadRecord {
    struct Place {
        std::string source;
        std::string topic;
        Partition partition{};
        Offset offset{};
        int64_t timestamp = 0;

        static Place of(const SourceRecord& source);
    };

    /// Without `keeps_data` it holds nothing of the record or the row, which is cheaper.
    BadRecord(const BadRow& bad, bool keeps_data);

    /// The place and the cause, for people.
    std::string describe() const;

    Fault fault;
    std::string cause;
    std::string sink;
    /// None for a row that no single record caused.
    std::optional<Place> place;

    /// Whether the next three are the source record's. They are empty if not.
    bool has_original = false;
    std::optional<Bytes> key;
    std::optional<Bytes> value;
    std::vector<std::pair<Bytes, std::optional<Bytes>>> headers;

    /// The change's key and row as JSON arrays, where it had them.
    std::optional<std::string> key_json;
    std::optional<std::string> row_json;
};

/// One word for each fault, as dead letters and the processing log's loggers spell it.
std::string_view name_of(Fault fault);

}  // namespace weir
