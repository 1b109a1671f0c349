#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/console.h"
#include "cli/live_table.h"
#include "cli/table.h"

namespace weir::cli {

/// Prints the body of a reply from /query as it arrives.
class QueryPrinter {
public:
    enum class Mode : uint8_t {
        Live,     ///< each row at once, or a live table if the header names key columns
        Bounded,  ///< the rows end by themselves, so the first ones may wait to size the columns
        Lines,    ///< PRINT
    };

    /// Rows beyond `row_limit` are dropped, unless that is 0.
    QueryPrinter(Console& console, Mode mode, size_t row_limit);
    QueryPrinter(const QueryPrinter&) = delete;
    QueryPrinter& operator=(const QueryPrinter&) = delete;
    ~QueryPrinter();

    void feed(std::string_view data);
    /// Call it several times a second.
    void refresh();
    bool is_full() const { return row_limit_ > 0 && row_count_ >= row_limit_; }
    /// Prints what was held back. Throws Error if the query has failed.
    void finish();

private:
    class Parser;

    void take_line(std::string_view line);
    void take_header(std::string_view schema, std::vector<size_t> key_columns);
    void take_row(TableRow row, bool tombstone);
    void flush();

    Console* console_;
    Mode mode_;
    size_t row_limit_;
    std::unique_ptr<Parser> parser_;
    std::string partial_line_;
    std::vector<TableColumn> columns_;
    std::optional<TableDrawer> drawer_;
    std::optional<LiveTable> live_table_;
    std::vector<TableRow> rows_;
    std::string lines_;
    size_t row_count_ = 0;
    std::string final_message_;
    std::optional<std::string> error_;
};

}  // namespace weir::cli
