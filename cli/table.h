#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weir::cli {

struct TableColumn {
    std::string name;
    bool is_number = false;
    /// Room that is kept for rows that have not come yet.
    size_t expected_width = 0;
};

/// A missing cell is NULL.
using TableRow = std::vector<std::optional<std::string>>;

/// Draws a table whose rows may come bit by bit. It makes each cell printable.
class TableDrawer {
public:
    /// With a `screen_width`, long cells wrap, and the heading is drawn again when columns widen.
    /// With 0, each row is one line and the heading comes once.
    TableDrawer(std::vector<TableColumn> columns, size_t screen_width);

    /// The heading if it is due, then the rows.
    std::string draw(std::span<const TableRow> rows);
    /// The line under the last row.
    std::string close() const { return rule(); }

private:
    using Cells = std::vector<std::string>;

    std::vector<size_t> fit() const;
    std::string rule() const;
    void draw_row(std::string& out, const Cells& cells) const;

    std::vector<TableColumn> columns_;
    size_t screen_width_;
    Cells heading_;
    std::vector<size_t> wanted_;
    /// Empty until the heading is drawn.
    std::vector<size_t> widths_;
};

/// One line as RFC 4180 has it. NULL is an empty field, and the empty string is "".
std::string csv_line(const TableRow& row);

}  // namespace weir::cli
