#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/console.h"
#include "cli/hidden_typing.h"
#include "cli/table.h"

namespace weir::cli {

/// The rows that a table's changes add up to, redrawn in place on the terminal, in the order of
/// their keys. When there are more than fit, it shows those that changed last.
class LiveTable {
public:
    /// `key_columns` are positions in `columns`.
    LiveTable(Console& console, std::vector<TableColumn> columns, std::vector<size_t> key_columns);

    void apply(TableRow row, bool tombstone);
    /// Redraws if something has changed, ten times a second at most.
    void refresh();
    /// Leaves the last picture as ordinary output.
    void finish();

private:
    TableRow key_of(const TableRow& row) const;
    bool comes_before(const TableRow& left, const TableRow& right) const;
    /// What takes the cursor to the picture's start.
    std::string rewind();
    std::string picture(std::string_view hint);

    Console* console_;
    std::vector<TableColumn> columns_;
    std::vector<size_t> key_columns_;
    /// An echoed line break would move the cursor away from the picture's end.
    HiddenTyping hidden_typing_;

    /// The one that changed last comes first.
    std::list<TableRow> rows_;
    std::map<TableRow, std::list<TableRow>::iterator> by_key_;
    bool has_forgotten_ = false;
    size_t changes_ = 0;

    Screen screen_;
    std::optional<TableDrawer> drawer_;
    bool is_stale_ = true;
    size_t drawn_lines_ = 0;
    std::chrono::steady_clock::time_point drawn_at_;
};

}  // namespace weir::cli
