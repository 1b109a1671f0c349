#include "cli/table.h"

#include <algorithm>
#include <utility>

#include "cli/display_text.h"

namespace weir::cli {

TableDrawer::TableDrawer(std::vector<TableColumn> columns, size_t screen_width)
    : columns_(std::move(columns)), screen_width_(screen_width) {
    for (const TableColumn& column : columns_) {
        heading_.push_back(printable(column.name));
        wanted_.push_back(std::max(display_width(heading_.back()), column.expected_width));
    }
}

std::string TableDrawer::draw(std::span<const TableRow> rows) {
    std::vector<Cells> texts;
    for (const TableRow& row : rows) {
        Cells& cells = texts.emplace_back(columns_.size());
        for (size_t i = 0; i < std::min(row.size(), cells.size()); ++i) {
            cells[i] = row[i] ? printable(*row[i]) : "null";
            wanted_[i] = std::max(wanted_[i], display_width(cells[i]));
        }
    }
    std::string out;
    if (widths_.empty() || (screen_width_ > 0 && fit() != widths_)) {
        widths_ = fit();
        out += rule();
        draw_row(out, heading_);
        out += rule();
    }
    for (const Cells& cells : texts) {
        draw_row(out, cells);
    }
    return out;
}

/// Only the widest columns give way, so that short ones are never wrapped for a long one's sake.
std::vector<size_t> TableDrawer::fit() const {
    constexpr size_t narrowest = 4;
    const auto total = [this](size_t cap) {
        size_t sum = 1;
        for (const size_t width : wanted_) {
            sum += std::min(width, cap) + 3;
        }
        return sum;
    };
    std::vector<size_t> widths = wanted_;
    if (screen_width_ > 0) {
        size_t cap = std::max(screen_width_, narrowest);
        while (cap > narrowest && total(cap) > screen_width_) {
            --cap;
        }
        for (size_t& width : widths) {
            width = std::min(width, cap);
        }
    }
    return widths;
}

std::string TableDrawer::rule() const {
    std::string line = "+";
    for (const size_t width : widths_) {
        line.append(width + 2, '-') += '+';
    }
    return line + '\n';
}

void TableDrawer::draw_row(std::string& out, const Cells& cells) const {
    std::vector<std::vector<std::string_view>> lines;
    size_t height = 1;
    for (size_t i = 0; i < cells.size(); ++i) {
        lines.push_back(screen_width_ > 0 ? wrap(cells[i], widths_[i])
                                          : std::vector<std::string_view>{cells[i]});
        height = std::max(height, lines.back().size());
    }
    for (size_t line = 0; line < height; ++line) {
        for (size_t i = 0; i < cells.size(); ++i) {
            const std::string_view text = line < lines[i].size() ? lines[i][line] : "";
            const size_t gap = widths_[i] - std::min(widths_[i], display_width(text));
            const size_t before = columns_[i].is_number ? gap : 0;
            out.append("| ").append(before, ' ').append(text).append(gap - before + 1, ' ');
        }
        out += "|\n";
    }
}

std::string csv_line(const TableRow& row) {
    std::string line;
    for (const std::optional<std::string>& cell : row) {
        line += &cell == row.data() ? "" : ",";
        if (!cell) {
            continue;
        }
        if (!cell->empty() && cell->find_first_of(",\"\r\n") == std::string::npos) {
            line += *cell;
            continue;
        }
        line += '"';
        for (const char c : *cell) {
            line.append(c == '"' ? 2 : 1, c);
        }
        line += '"';
    }
    return line + '\n';
}

}  // namespace weir::cli
