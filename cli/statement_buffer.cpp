#include "cli/statement_buffer.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/text.h"
#include "core/utf8.h"
#include "parser/script.h"

namespace weir::cli {
namespace {

StatementText cut(const StatementText& input, Span span) {
    const std::string_view before = std::string_view(input.sql).substr(0, span.offset);
    std::string sql(utf8::length(before.substr(before.rfind('\n') + 1)), ' ');  // npos + 1 is 0
    sql += text_of(input.sql, span);
    return {sql, input.line + static_cast<size_t>(std::ranges::count(before, '\n'))};
}

}  // namespace

std::vector<StatementText> StatementBuffer::add(std::string_view line) {
    ++lines_read_;
    const bool was_open = !empty();
    if (!was_open) {
        open_.line = lines_read_;
    }
    open_.sql.append(line) += '\n';
    // Splitting at each line would take quadratic time over a long statement.
    if (was_open && line.find_first_of(";/") == std::string_view::npos) {
        return {};
    }
    const Script script = split_script(open_.sql);
    std::vector<StatementText> statements;
    statements.reserve(script.statements.size());
    for (const Span span : script.statements) {
        statements.push_back(cut(open_, span));
    }
    open_ = script.unfinished.length > 0 ? cut(open_, script.unfinished) : StatementText{};
    return statements;
}

StatementText StatementBuffer::take() {
    return std::exchange(open_, {});
}

std::string locate_error(std::string_view message, size_t line) {
    constexpr std::string_view prefix = "line ";
    if (message.starts_with(prefix)) {
        const char* end = message.data() + message.size();
        size_t within = 0;
        const auto parsed = std::from_chars(message.data() + prefix.size(), end, within);
        if (parsed.ec == std::errc()) {
            return concat(prefix, line + within - 1, std::string_view(parsed.ptr, end));
        }
    }
    return concat(prefix, line, ": ", message);
}

}  // namespace weir::cli
