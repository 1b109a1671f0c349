#include "cli/table.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "cli/display_text.h"

namespace weir::cli {
namespace {

/// With the borders and the spaces beside them.
size_t total_width(std::span<const size_t> widths) {
    return std::reduce(widths.begin(), widths.end()) + (3 * widths.size()) + 1;
}

}  // namespace

TableDrawer::TableDrawer(std::vector<TableColumn> columns, Layout layout)
    : columns_(std::move(columns)), layout_(layout) {
    for (const TableColumn& column : columns_) {
        heading_.push_back(printable(column.name));
        needed_.push_back(display_width(heading_.back()));
    }
}

std::string TableDrawer::draw(std::span<const TableRow> rows) {
    std::vector<Cells> texts;
    for (const TableRow& row : rows) {
        Cells& cells = texts.emplace_back(columns_.size());
        for (size_t i = 0; i < std::min(row.size(), cells.size()); ++i) {
            cells[i] = row[i] ? printable(*row[i]) : "null";
            needed_[i] = std::max(needed_[i], display_width(cells[i]));
        }
    }
    std::string out;
    if (in_blocks_ || !std::ranges::equal(needed_, widths_, std::less_equal())) {
        const auto widths = fit();
        if (in_blocks_ || !widths) {
            return draw_blocks(texts);
        }
        if (*widths != widths_) {
            const bool heads = widths_.empty() || layout_.screen_width > 0;
            widths_ = *widths;
            out += rule();
            if (heads) {
                draw_row(out, heading_);
                out += rule();
            }
        }
    }
    for (const Cells& cells : texts) {
        draw_row(out, cells);
        is_open_ = true;
    }
    return out;
}

std::string TableDrawer::draw_anew(std::span<const TableRow> rows) {
    widths_.clear();
    is_open_ = false;
    const std::string body = draw(rows);
    return body + close();
}

/// Only the widest columns give way, so that short ones are never broken for a long one's sake.
std::optional<std::vector<size_t>> TableDrawer::narrowed(bool spares_some, size_t narrowest) const {
    std::vector<size_t> widths = needed_;
    for (size_t cap = layout_.screen_width; cap >= narrowest; --cap) {
        for (size_t i = 0; i < widths.size(); ++i) {
            if (!spares_some || !(columns_[i].is_number || columns_[i].is_id)) {
                widths[i] = std::min(widths[i], cap);
            }
        }
        if (total_width(widths) <= layout_.screen_width) {
            return widths;
        }
    }
    return std::nullopt;
}

/// Nothing if the columns cannot be read side by side.
std::optional<std::vector<size_t>> TableDrawer::fit() const {
    constexpr size_t narrowest_wrapped = 8;
    constexpr size_t narrowest_cut = 3;
    if (layout_.column_width > 0) {
        return std::vector(columns_.size(), layout_.column_width);
    }
    const bool is_bounded = layout_.screen_width > 0;
    auto widths = is_bounded ? narrowed(true, narrowest_wrapped) : needed_;
    if (!widths && !layout_.wraps) {
        return narrowed(false, narrowest_cut).value_or(std::vector(needed_.size(), narrowest_cut));
    }
    for (size_t i = 0; widths && i < widths->size(); ++i) {
        size_t& width = (*widths)[i];
        const size_t wish = std::max(columns_[i].expected_width, width) - width;
        width += is_bounded ? std::min(wish, layout_.screen_width - total_width(*widths)) : wish;
    }
    return widths;
}

std::string TableDrawer::draw_blocks(std::span<const Cells> rows) {
    const size_t borders = total_width(std::vector<size_t>{0, 0});
    const size_t room = std::max(layout_.screen_width, borders + 2) - borders;
    size_t label = 0;
    size_t value = 0;
    for (size_t i = 0; i < columns_.size(); ++i) {
        label = std::max(label, std::min(display_width(heading_[i]), room / 2));
        value = std::max({value, needed_[i], columns_[i].expected_width});
    }
    std::string out = close();
    const std::vector<size_t> widths = {label, std::min(value, room - label)};
    in_blocks_ = true;
    is_open_ = false;
    if (std::exchange(widths_, widths) != widths) {
        out += rule();
    }
    for (const Cells& cells : rows) {
        for (size_t i = 0; i < cells.size(); ++i) {
            draw_row(out, {heading_[i], cells[i]});
        }
        out += rule();
    }
    return out;
}

std::string TableDrawer::rule() const {
    std::string line = "+";
    for (const size_t width : widths_) {
        line.append(width + 2, '-') += '+';
    }
    return line + '\n';
}

void TableDrawer::draw_row(std::string& out, const Cells& cells) const {
    Cells shown = cells;
    std::vector<std::vector<std::string_view>> lines;
    size_t height = 1;
    for (size_t i = 0; i < cells.size(); ++i) {
        if (!layout_.wraps) {
            shown[i] = shorten(cells[i], widths_[i]);
        }
        lines.push_back(wrap(shown[i], widths_[i]));
        height = std::max(height, lines.back().size());
    }
    for (size_t line = 0; line < height; ++line) {
        for (size_t i = 0; i < cells.size(); ++i) {
            const std::string_view text = line < lines[i].size() ? lines[i][line] : "";
            const size_t gap = widths_[i] - std::min(widths_[i], display_width(text));
            const size_t before = !in_blocks_ && columns_[i].is_number ? gap : 0;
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
