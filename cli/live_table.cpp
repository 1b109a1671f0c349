#include "cli/live_table.h"

#include <algorithm>
#include <utility>

#include <unistd.h>

#include "cli/display_text.h"
#include "core/text.h"
#include "core/value_text.h"

namespace weir::cli {
namespace {

constexpr std::chrono::milliseconds frame_time(100);
/// Those off the screen are kept to be counted, and to take the place of deleted ones.
constexpr size_t kept_rows = 100'000;
/// Three rules, the heading, the count, and the cursor's line.
constexpr size_t other_lines = 6;

}  // namespace

LiveTable::LiveTable(Console& console, std::vector<TableColumn> columns,
                     std::vector<size_t> key_columns)
    : console_(&console),
      columns_(std::move(columns)),
      key_columns_(std::move(key_columns)),
      hidden_typing_(STDIN_FILENO) {
    for (TableColumn& column : columns_) {
        column.expected_width = 0;
    }
}

TableRow LiveTable::key_of(const TableRow& row) const {
    TableRow key;
    for (const size_t column : key_columns_) {
        key.push_back(row[column]);
    }
    return key;
}

void LiveTable::apply(TableRow row, bool tombstone) {
    row.resize(columns_.size());
    TableRow key = key_of(row);
    if (const auto old = by_key_.extract(key)) {
        rows_.erase(old.mapped());
    }
    if (!tombstone) {
        rows_.push_front(std::move(row));
        by_key_.emplace(std::move(key), rows_.begin());
    }
    if (rows_.size() > kept_rows) {
        by_key_.erase(key_of(rows_.back()));
        rows_.pop_back();
        has_forgotten_ = true;
    }
    ++changes_;
    is_stale_ = true;
}

bool LiveTable::comes_before(const TableRow& left, const TableRow& right) const {
    for (const size_t column : key_columns_) {
        const auto place = [&](const std::optional<std::string>& cell) {
            const bool counts = cell && columns_[column].is_number;
            const bool is_nan = cell == "NaN";
            return std::pair(counts && !is_nan ? parse_double(*cell) : std::nullopt, cell);
        };
        if (left[column] != right[column]) {
            return place(left[column]) < place(right[column]);
        }
    }
    return false;
}

std::string LiveTable::rewind() {
    const Screen now = Console::screen();
    const bool is_resized = std::exchange(screen_, now) != now;
    if (is_resized || !drawer_) {
        Layout layout = console_->layout();
        layout.wraps = false;
        drawer_.emplace(columns_, layout);
    }
    if (drawn_lines_ == 0) {
        return "";
    }
    // Terminals break their lines anew when they are resized, each in its own way.
    return is_resized ? "\x1b[H" : concat("\r\x1b[", drawn_lines_, 'A');
}

std::string LiveTable::picture(std::string_view hint) {
    const size_t room = std::max(screen_.height, other_lines + 1) - other_lines;
    std::vector<TableRow> shown;
    for (auto row = rows_.begin(); row != rows_.end() && shown.size() < room; ++row) {
        shown.push_back(*row);
    }
    std::ranges::sort(shown, [this](const TableRow& left, const TableRow& right) {
        return comes_before(left, right);
    });
    const std::string part =
        shown.size() < rows_.size() ? concat("the latest ", shown.size(), " of ") : "";
    return concat(drawer_ ? drawer_->draw_anew(shown) : "", '(', part,
                  has_forgotten_ ? "over " : "", counted(rows_.size(), "row"), ", ",
                  counted(changes_, "change"), ')', hint);
}

void LiveTable::refresh() {
    const auto now = std::chrono::steady_clock::now();
    if (now - drawn_at_ < frame_time || (!is_stale_ && Console::screen() == screen_)) {
        return;
    }
    std::string frame = rewind();
    const std::string text = picture("  Ctrl-C stops");
    drawn_lines_ = 0;
    for (const std::string_view line : split(text, '\n')) {
        frame += concat("\x1b[K", shorten(line, screen_.width), '\n');
        ++drawn_lines_;
    }
    Console::paint(frame + "\x1b[J");
    drawn_at_ = now;
    is_stale_ = false;
}

void LiveTable::finish() {
    Console::paint(rewind() + "\x1b[J");
    console_->write(picture("\n"));
}

}  // namespace weir::cli
