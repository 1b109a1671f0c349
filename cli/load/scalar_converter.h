#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "cli/load/moments.h"
#include "cli/load/survey.h"
#include "core/arena.h"

namespace weir::cli::load {

/// Fits the values of one column to its type, which is not nested, and never rounds or cuts one.
class ScalarConverter {
public:
    /// An event time that is a BIGINT takes dates too. The options outlive the converter.
    ScalarConverter(Type type, Notation notation, bool is_event_time, const Options& options)
        : type_(std::move(type)),
          notation_(notation),
          is_event_time_(is_event_time),
          options_(&options) {}

    /// Appends the cell, which is not NULL, as /inserts-stream takes it. Throws DataError or
    /// Ambiguity, with a message that goes on from the value.
    void append(std::string& out, const Cell& cell, Arena& arena);

private:
    /// False if the text is no value of the type.
    bool append_typed(std::string& out, std::string_view text, Cell::Kind kind, Arena& arena);
    bool read(std::string_view text, Cell::Kind kind);
    bool append_number(std::string& out, Arena& arena) const;
    /// Milliseconds since 1970, of a DATE's midnight in UTC.
    std::optional<int64_t> instant(std::string_view text, Cell::Kind kind);
    std::optional<int64_t> instant_of_number(Cell::Kind kind) const;

    Type type_;
    Notation notation_;
    bool is_event_time_;
    const Options* options_;
    Number number_;
    Number other_number_;
};

}  // namespace weir::cli::load
