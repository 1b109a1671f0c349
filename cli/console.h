#pragma once

#include <cstddef>
#include <fstream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/cli.h"
#include "cli/table.h"

namespace weir::cli {

/// Standard output and standard error, with a copy in the spool file while there is one.
class Console {
public:
    explicit Console(OutputFormat format) : format_(format) {}

    OutputFormat format() const { return format_; }
    void set_format(OutputFormat format) { format_ = format; }

    /// The terminal's columns, or 0 if the output goes elsewhere or is not to be wrapped.
    size_t width() const;
    void set_wrapping(bool wrapping) { wrapping_ = wrapping; }

    /// Text that is printable already. Throws Error if it cannot be written.
    void write(std::string_view text);
    /// Any text, and then a line break.
    void line(std::string_view text);
    /// The same, but left out of the formats that are for programs.
    void remark(std::string_view text);
    void table(std::vector<TableColumn> columns, std::span<const TableRow> rows);
    void csv_heading(std::span<const TableColumn> columns);
    void csv(std::span<const TableRow> rows);
    /// A line on standard error.
    void problem(std::string_view text);

    /// An empty path ends the spooling.
    void spool_to(const std::string& path);
    void spool(std::string_view text);

private:
    OutputFormat format_;
    bool wrapping_ = true;
    std::ofstream spool_;
};

}  // namespace weir::cli
