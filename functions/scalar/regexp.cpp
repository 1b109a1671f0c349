#include <utility>

#include "functions/families.h"
#include "functions/item_list.h"
#include "functions/registry.h"
#include "functions/scalar/compiled_patterns.h"
#include "functions/text/regex.h"

namespace weir {
namespace {

using Text = std::string_view;
using Regexes = CompiledPatterns<Regex>;

bool has_group(const Regex& regex, int32_t group) {
    return group >= 0 && std::cmp_less_equal(group, regex.group_count());
}

std::optional<Text> extract(Regex& regex, Text text, int32_t group) {
    regex.reset(text);
    return has_group(regex, group) && regex.find() ? regex.group(static_cast<size_t>(group))
                                                   : std::nullopt;
}

std::optional<Row> extract_all(Regex& regex, Text text, int32_t group, Arena& arena) {
    if (!has_group(regex, group)) {
        return std::nullopt;
    }
    ItemList matches(arena);
    for (regex.reset(text); regex.find();) {
        const std::optional<Text> match = regex.group(static_cast<size_t>(group));
        matches.add(match ? Value::string(*match) : Value());
    }
    return matches.items();
}

Row split_around(Regex& regex, Text text, Arena& arena) {
    ItemList pieces(arena);
    size_t start = 0;
    for (regex.reset(text); !text.empty() && regex.find();) {
        const Text match = regex.group(0).value_or(text);
        const auto place = static_cast<size_t>(match.data() - text.data());
        if (!match.empty() || (place != 0 && place != text.size())) {
            pieces.add(Value::string(text.substr(start, place - start)));
            start = place + match.size();
        }
    }
    pieces.add(Value::string(text.substr(start)));

    // Only for a pattern that matches the empty string does ksqlDB drop empty pieces at the end.
    Row kept = pieces.items();
    regex.reset("");
    if (!text.empty() && kept.back().as_bytes().empty() && regex.find()) {
        while (!kept.empty() && kept.back().as_bytes().empty()) {
            kept = kept.first(kept.size() - 1);
        }
    }
    return kept;
}

}  // namespace

void register_regex_functions(Registry& registry) {
    registry.scalar("REGEXP_EXTRACT(pattern, text)",
                    "The first match of a Java regular expression, or the given group of it. NULL "
                    "if there is none.",
                    [regexes = Regexes()](Text pattern, Text text) mutable {
                        return extract(regexes[pattern], text, 0);
                    });
    registry.scalar("REGEXP_EXTRACT(pattern, text, group)", "",
                    [regexes = Regexes()](Text pattern, Text text, int32_t group) mutable {
                        return extract(regexes[pattern], text, group);
                    });
    registry.scalar("REGEXP_EXTRACT_ALL(pattern, text) -> ARRAY<STRING>",
                    "Every match of a Java regular expression, or the given group of each.",
                    [regexes = Regexes()](Text pattern, Text text, Arena& arena) mutable {
                        return extract_all(regexes[pattern], text, 0, arena);
                    });
    registry.scalar(
        "REGEXP_EXTRACT_ALL(pattern, text, group) -> ARRAY<STRING>", "",
        [regexes = Regexes()](Text pattern, Text text, int32_t group, Arena& arena) mutable {
            return extract_all(regexes[pattern], text, group, arena);
        });
    registry.scalar("REGEXP_REPLACE(text, pattern, replacement)",
                    "The text with each match of a Java regular expression replaced. In the "
                    "replacement, $1 and ${name} stand for groups.",
                    [regexes = Regexes()](Text text, Text pattern, Text replacement) mutable {
                        return regexes[pattern].replace_all(text, replacement);
                    });
    registry.scalar(
        "REGEXP_SPLIT_TO_ARRAY(text, pattern) -> ARRAY<STRING>",
        "The pieces around each match of a Java regular expression, empty ones included.",
        [regexes = Regexes()](Text text, Text pattern, Arena& arena) mutable {
            return split_around(regexes[pattern], text, arena);
        });
}

}  // namespace weir
