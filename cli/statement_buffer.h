#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace weir::cli {

struct StatementText {
    /// Indented as it was in the input, so that an error's column is the input's.
    std::string sql;
    /// Where it starts in the input, from 1.
    size_t line = 1;
};

/// Gathers lines until they complete statements.
class StatementBuffer {
public:
    /// Takes a line without its break.
    std::vector<StatementText> add(std::string_view line);

    /// No statement, quotation or comment is open.
    bool empty() const { return open_.sql.empty(); }
    /// Gives up what is open.
    StatementText take();

    size_t lines_read() const { return lines_read_; }

private:
    StatementText open_;
    size_t lines_read_ = 0;
};

/// Turns an error about a statement into one about the input that the statement starts on `line`
/// of.
std::string locate_error(std::string_view message, size_t line);

}  // namespace weir::cli
