#include "cli/prompt.h"

#include <cstdlib>

#include "cli/interrupt.h"
#include "cli/line_editor.h"
#include "cli/statement_buffer.h"
#include "core/text.h"

namespace weir::cli {
namespace {

std::string history_path() {
    const char* home = std::getenv("HOME");
    return home ? concat(home, "/.weir_history") : "";
}

KnownNames names_if_any(Session& session) {
    try {
        return session.known_names();
    } catch (const Error&) {
        // Keywords need no server, and the next statement will say what is wrong with it.
        return {};
    }
}

bool asks_for_history(std::string_view line) {
    const std::string word = to_upper(trim(line));
    return word == "HISTORY" || word == "HISTORY;";
}

}  // namespace

void run_prompt(Session& session, Console& console) {
    StatementBuffer buffer;
    std::string entry;
    LineEditor editor(history_path(), [&](std::string_view before, std::string_view prefix) {
        return completions(names_if_any(session),
                           concat(buffer.empty() ? "" : entry.c_str(), '\n', before), prefix);
    });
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
            if (buffer.empty() && asks_for_history(*line)) {
                console.line(join(editor.remembered(), "\n"));
            } else if (!buffer.empty() || !session.run_command(*line)) {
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
