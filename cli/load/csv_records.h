#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/load/row_reader.h"

namespace weir::cli::load {

/// Cuts text into records and fields, as RFC 4180 has them. Blanks around a field are dropped,
/// unless they are inside its quotes.
class CsvRecords {
public:
    CsvRecords(Chunks chunks, char delimiter, bool has_quotes)
        : chunks_(std::move(chunks)), delimiter_(delimiter), has_quotes_(has_quotes) {}

    /// Drops all before this line, whatever quotes it has.
    void skip_to(size_t line);
    /// Passes over records whose fields are all empty. False at the end. It throws as a RowReader
    /// does.
    bool next();

    /// Valid until the next record.
    std::span<const std::string_view> fields() const { return fields_; }
    size_t line() const { return line_; }
    /// An empty record came just before this one.
    bool follows_gap() const { return follows_gap_; }

private:
    enum class State : uint8_t { Start, Bare, Quoted, Quote, Closed };
    struct FieldEnd {
        size_t offset = 0;
        bool is_quoted = false;
    };

    bool has_text();
    bool read_record();
    /// True at the record's end.
    bool take(char c);
    void end_field();

    Chunks chunks_;
    char delimiter_;
    bool has_quotes_;
    std::string_view unread_;
    size_t next_line_ = 1;

    State state_ = State::Start;
    std::string text_;
    std::vector<FieldEnd> ends_;
    std::vector<std::string_view> fields_;
    size_t line_ = 1;
    bool has_stray_quote_ = false;
    bool follows_gap_ = false;
};

}  // namespace weir::cli::load
