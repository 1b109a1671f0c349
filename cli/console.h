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

/// Both are 0 if the output is no terminal.
struct Screen {
    size_t width = 0;
    size_t height = 0;

    bool operator==(const Screen&) const = default;
};

/// Standard output and standard error, with a copy in the spool file while there is one.
class Console {
public:
    /// What SET CLI changes.
    struct Preferences {
        size_t column_width = 0;
        bool wraps = true;
        bool redraws = true;
    };

    explicit Console(OutputFormat format) : format_(format) {}

    OutputFormat format() const { return format_; }
    void set_format(OutputFormat format) { format_ = format; }

    Preferences& preferences() { return preferences_; }

    static Screen screen();
    Layout layout() const;
    /// Whether a table may be drawn over its last picture.
    bool can_redraw() const;

    /// For the terminal alone, and not the spool file.
    static void paint(std::string_view text);
    /// Text that is printable already. Throws Error if it cannot be written.
    void write(std::string_view text);
    /// Any text, and then a line break.
    void line(std::string_view text);
    /// The same, but left out of the formats that are for programs.
    void remark(std::string_view text);
    /// A remark that is broken between words to fit the screen, and goes on under `lead`'s end.
    void paragraph(std::string_view lead, std::string_view text);
    /// A remark, with its cause under it, which the formats for programs put on standard error.
    void warning(std::string_view text, std::string_view cause = {});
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
    Preferences preferences_;
    std::ofstream spool_;
};

}  // namespace weir::cli
