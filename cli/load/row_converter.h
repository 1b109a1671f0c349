#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/load/survey.h"
#include "core/arena.h"

namespace weir::cli::load {

/// What loading needs to know of a stream or a table.
struct Target {
    std::string name;
    bool is_table = false;
    /// Those that a row can give, with the keys first.
    std::vector<Field> columns;
    size_t key_count = 0;
    /// Empty if there is none.
    std::string timestamp_column;
};

/// Turns a file's rows into lines for /inserts-stream.
class RowConverter {
public:
    /// `header` is the names of a CSV file's columns. Throws Error if the file's columns are not
    /// the target's. The options outlive the converter.
    RowConverter(const Target& target, const Survey& survey, std::span<const std::string> header,
                 const Options& options, const Notes& note);
    RowConverter(const RowConverter&) = delete;
    RowConverter& operator=(const RowConverter&) = delete;
    ~RowConverter();

    /// JSON with no line break, which is valid until the next call. Throws DataError or Ambiguity.
    std::string_view convert(const Cell& row);

private:
    class Node;

    std::unique_ptr<Node> root_;
    /// Places among the root's fields.
    size_t row_time_;
    std::optional<size_t> event_time_;
    bool is_table_;
    std::string json_;
    Arena arena_;
};

}  // namespace weir::cli::load
