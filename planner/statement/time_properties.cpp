#include "core/text.h"
#include "parser/parser.h"
#include "planner/query/window.h"
#include "planner/statement/source_definition.h"

namespace weir::planning {

std::optional<int64_t> duration_property(const WithClause& with, std::string_view name) {
    const std::optional<std::string> text = with.text(name);
    if (!text) {
        return std::nullopt;
    }
    int64_t millis = 0;
    try {
        millis = parse_duration(*text);
    } catch (const SqlError&) {
        // The parser's place is inside the string, which the user sees as one token.
        throw SqlError(with.span(name),
                       concat(name, " takes a number and a unit, such as '10 SECONDS'."));
    }
    return checked_millis({millis, with.span(name)});
}

void set_source_time(Source& source, const WithClause& with) {
    source.time.delay = duration_property(with, "WATERMARK_DELAY").value_or(source.time.delay);
    if (const auto timeout = duration_property(with, "IDLE_TIMEOUT")) {
        if (*timeout <= 0) {
            throw SqlError(with.span("IDLE_TIMEOUT"), "IDLE_TIMEOUT must be longer than 0.");
        }
        source.time.idle_timeout = timeout;
    }
}

}  // namespace weir::planning
