#include "cli/prompt.h"

#include <cstdlib>

#include "cli/interrupt.h"
#include "cli/line_editor.h"
#include "cli/statement_buffer.h"
#include "core/text.h"

namespace weir::cli {
namespace {

constexpr std::string_view keywords =
    "ALTER AND ARRAY ASSERT BEGINNING BETWEEN BIGINT BOOLEAN BYTES CASE CAST CHANGES CREATE DATE "
    "DAYS DECIMAL DEFINE DELETE DESCRIBE DISTINCT DOUBLE DROP ELSE EMIT EXISTS EXPLAIN EXTENDED "
    "FINAL FORMAT FROM FULL FUNCTION FUNCTIONS GRACE GROUP HAVING HEADERS HOPPING HOURS INNER "
    "INSERT INTEGER INTO JOIN KAFKA_TOPIC KEY KEY_FORMAT LEFT LIKE LIMIT MAP MINUTES NOT NULL "
    "OUTER PARTITION PARTITIONS PAUSE PERIOD PRIMARY PRINT PROPERTIES QUERIES REPLACE REPLICAS "
    "RESUME RETENTION RIGHT ROWTIME RUN SCRIPT SECONDS SELECT SESSION SET SHOW SIZE SOURCE STREAM "
    "STREAMS STRING STRUCT TABLE TABLES TERMINATE THEN TIME TIMESTAMP TOPIC TOPICS TUMBLING TYPE "
    "TYPES UNDEFINE UNSET VALUES VALUE_FORMAT VARIABLES WHEN WHERE WINDOW WINDOWEND WINDOWSTART "
    "WITH WITHIN";

std::string history_path() {
    const char* home = std::getenv("HOME");
    return home ? concat(home, "/.weir_history") : "";
}

std::vector<std::string> complete(Session& session, std::string_view prefix) {
    std::set<std::string> names;
    try {
        names = session.known_names();
    } catch (const Error&) {
        // Keywords need no server, and the next statement will say what is wrong with it.
        names.clear();
    }
    for (const std::string_view keyword : split(keywords, ' ')) {
        names.emplace(keyword);
    }
    const std::string start = to_upper(prefix);
    std::erase_if(names, [&](const std::string& name) { return !name.starts_with(start); });
    return {names.begin(), names.end()};
}

}  // namespace

void run_prompt(Session& session, Console& console) {
    LineEditor editor(history_path(),
                      [&](std::string_view prefix) { return complete(session, prefix); });
    StatementBuffer buffer;
    std::string entry;
    while (!session.has_exited()) {
        // For a Ctrl-C that comes while neither the editor nor a request is waiting.
        const InterruptWatch watch;
        const char* prompt = buffer.empty() ? "weir> " : "   -> ";
        const std::optional<std::string> line = editor.read(prompt);
        if (!line) {
            console.write("\n");
            if (!editor.was_cancelled() && !InterruptWatch::is_interrupted()) {
                return;
            }
            buffer.take();
            continue;
        }
        entry = buffer.empty() ? *line : concat(entry, '\n', *line);
        try {
            console.spool(concat(prompt, *line, '\n'));
            if (!buffer.empty() || !session.run_command(*line)) {
                for (const StatementText& statement : buffer.add(*line)) {
                    session.run_statement(statement.sql);
                }
            }
        } catch (const Error& error) {
            console.problem(error.what());
            buffer.take();
        }
        if (buffer.empty() && !trim(entry).empty()) {
            editor.remember(entry);
        }
    }
}

}  // namespace weir::cli
