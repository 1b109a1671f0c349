#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "broker/record.h"
#include "server/schema_printer.h"

namespace weir {

/// Turns records into the lines of PRINT, guessing their formats from their bytes.
class RecordPrinter {
public:
    /// The registry may be null, and outlives this.
    explicit RecordPrinter(SchemaRegistry* registry) : schemas_(registry) {}

    /// Appends the record's line, and before it the formats where the guess has changed.
    void print(const Record& record, Partition partition, std::vector<std::string>& lines);

private:
    /// The formats that every key, or every value, so far could be in.
    struct Guess {
        /// One bit for each format.
        uint32_t possible = ~uint32_t{0};
        bool has_data = false;
        std::string announced;

        std::string text(std::optional<BytesView> bytes, SchemaPrinter& schemas);
        std::string names() const;
    };

    SchemaPrinter schemas_;
    Guess key_;
    Guess value_;
};

}  // namespace weir
