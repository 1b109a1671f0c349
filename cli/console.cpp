#include "cli/console.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/display_text.h"
#include "core/error.h"
#include "core/text.h"

namespace weir::cli {
namespace {

/// Ctrl-C interrupts a write, and stdio would take that for a failure.
bool write_all(int descriptor, std::string_view text) {
    while (!text.empty()) {
        const ssize_t written = ::write(descriptor, text.data(), text.size());
        if (written >= 0) {
            text.remove_prefix(static_cast<size_t>(written));
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

}  // namespace

Screen Console::screen() {
    winsize size{};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? Screen{size.ws_col, size.ws_row}
                                                        : Screen();
}

Layout Console::layout() const {
    return {screen().width, preferences_.column_width, preferences_.wraps};
}

bool Console::can_redraw() const {
    constexpr size_t fewest_lines = 7;
    const char* terminal = std::getenv("TERM");
    return preferences_.redraws && format_ == OutputFormat::Tabular && screen().width > 0 &&
           screen().height >= fewest_lines && terminal != nullptr &&
           std::string_view(terminal) != "dumb";
}

void Console::paint(std::string_view text) {
    if (!write_all(STDOUT_FILENO, text)) {
        throw Error(concat("Cannot write the output: ", std::strerror(errno), '.'));
    }
}

void Console::write(std::string_view text) {
    paint(text);
    spool(text);
}

void Console::line(std::string_view text) {
    write(printable_lines(text) + '\n');
}

void Console::remark(std::string_view text) {
    if (format_ == OutputFormat::Tabular) {
        line(text);
    }
}

void Console::paragraph(std::string_view lead, std::string_view text) {
    const std::string whole = printable(text);
    const size_t indent = display_width(lead);
    const size_t width = screen().width;
    std::string start(lead);
    for (const std::string_view part :
         wrap(whole, width > 2 * indent ? width - indent : SIZE_MAX)) {
        remark(concat(std::exchange(start, std::string(indent, ' ')), part));
    }
}

void Console::warning(std::string_view text, std::string_view cause) {
    if (format_ != OutputFormat::Tabular) {
        problem(concat("Warning: ", text, cause.empty() ? "" : " ", cause));
        return;
    }
    line(text);
    if (!cause.empty()) {
        paragraph("  ", cause);
    }
}

void Console::table(std::vector<TableColumn> columns, std::span<const TableRow> rows) {
    if (format_ == OutputFormat::Csv) {
        csv_heading(columns);
        csv(rows);
        return;
    }
    write(TableDrawer(std::move(columns), layout()).draw_anew(rows));
}

void Console::csv_heading(std::span<const TableColumn> columns) {
    TableRow names;
    for (const TableColumn& column : columns) {
        names.emplace_back(column.name);
    }
    csv({&names, 1});
}

void Console::csv(std::span<const TableRow> rows) {
    std::string text;
    for (const TableRow& row : rows) {
        text += csv_line(row);
    }
    // CSV has no escapes, so a program gets the data as it is.
    write(isatty(STDOUT_FILENO) == 1 ? printable_lines(text) : text);
}

void Console::problem(std::string_view text) {
    const std::string line = printable_lines(text) + '\n';
    write_all(STDERR_FILENO, line);
    spool_ << line << std::flush;
}

void Console::spool_to(const std::string& path) {
    spool_ = std::ofstream();
    if (path.empty()) {
        return;
    }
    spool_.open(path);
    if (!spool_) {
        throw Error(concat("Cannot write ", path, ": ", std::strerror(errno), '.'));
    }
}

void Console::spool(std::string_view text) {
    if (spool_.is_open() && !(spool_ << text << std::flush)) {
        spool_.close();
        throw Error("Cannot write the spool file, so spooling has ended.");
    }
}

}  // namespace weir::cli
