#include "cli/console.h"

#include <cerrno>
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

size_t Console::width() const {
    winsize size{};
    return wrapping_ && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void Console::write(std::string_view text) {
    if (!write_all(STDOUT_FILENO, text)) {
        throw Error(concat("Cannot write the output: ", std::strerror(errno), '.'));
    }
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

void Console::table(std::vector<TableColumn> columns, std::span<const TableRow> rows) {
    if (format_ == OutputFormat::Csv) {
        csv_heading(columns);
        csv(rows);
        return;
    }
    TableDrawer drawer(std::move(columns), width());
    const std::string body = drawer.draw(rows);
    write(rows.empty() ? body : body + drawer.close());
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
