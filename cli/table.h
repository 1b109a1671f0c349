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
    /// Room that is kept for rows that have not come yet, if the screen has it.
    size_t expected_width = 0;
    /// People copy its cells, so like numbers they are not broken to make room.
    bool is_id = false;
};

/// A missing cell is NULL.
using TableRow = std::vector<std::optional<std::string>>;

struct Layout {
    /// 0: there is no screen to fit.
    size_t screen_width = 0;
    /// Of every column. 0: as each needs.
    size_t column_width = 0;
    /// False: what does not fit its column is cut short.
    bool wraps = true;
};

/// Draws a table whose rows may come bit by bit. It makes each cell printable.
///
/// When columns must widen it draws the heading again on a screen, and elsewhere only a rule. When
/// they cannot stand side by side on the screen, each row becomes a block with a line per column.
class TableDrawer {
public:
    TableDrawer(std::vector<TableColumn> columns, Layout layout);

    /// The heading if it is due, then the rows.
    std::string draw(std::span<const TableRow> rows);
    /// The line under the last row, if that is missing.
    std::string close() const { return is_open_ ? rule() : ""; }
    /// A whole table, with columns no narrower than the earlier ones needed.
    std::string draw_anew(std::span<const TableRow> rows);

private:
    using Cells = std::vector<std::string>;

    std::optional<std::vector<size_t>> narrowed(bool spares_some, size_t narrowest) const;
    std::optional<std::vector<size_t>> fit() const;
    std::string draw_blocks(std::span<const Cells> rows);
    std::string rule() const;
    void draw_row(std::string& out, const Cells& cells) const;

    std::vector<TableColumn> columns_;
    Layout layout_;
    Cells heading_;
    std::vector<size_t> needed_;
    /// Empty until something is drawn.
    std::vector<size_t> widths_;
    bool is_open_ = false;
    bool in_blocks_ = false;
};

/// One line as RFC 4180 has it. NULL is an empty field, and the empty string is "".
std::string csv_line(const TableRow& row);

}  // namespace weir::cli
