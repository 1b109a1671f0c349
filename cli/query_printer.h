#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/console.h"
#include "cli/table.h"

namespace weir::cli {

/// Prints the body of a reply from /query as it arrives.
class QueryPrinter {
public:
    enum class Mode : uint8_t {
        Live,     ///< each row at once
        Bounded,  ///< the rows end by themselves, so the first ones may wait to size the columns
        Lines,    ///< PRINT
    };

    QueryPrinter(Console& console, Mode mode);
    QueryPrinter(const QueryPrinter&) = delete;
    QueryPrinter& operator=(const QueryPrinter&) = delete;
    ~QueryPrinter();

    void feed(std::string_view data);
    /// Prints what was held back. Throws Error if the query has failed.
    void finish();

private:
    class Parser;

    void take_line(std::string_view line);
    void take_header(std::string_view schema);
    void take_row(TableRow row, bool tombstone);
    void flush();

    Console* console_;
    Mode mode_;
    std::unique_ptr<Parser> parser_;
    std::string partial_line_;
    std::vector<TableColumn> columns_;
    std::optional<TableDrawer> drawer_;
    std::vector<TableRow> rows_;
    std::string lines_;
    size_t row_count_ = 0;
    std::string final_message_;
    std::optional<std::string> error_;
};

}  // namespace weir::cli
