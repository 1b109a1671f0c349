#include "cli/completion.h"

#include <algorithm>
#include <cctype>

#include "core/text.h"
#include "core/type.h"
#include "parser/lexer.h"

namespace weir::cli {
namespace {

constexpr std::string_view first_words =
    "ALTER ASSERT CLEAR CREATE DEFINE DELETE DESCRIBE DROP EXIT EXPLAIN HELP HISTORY INSERT LIST "
    "OUTPUT PAUSE PRINT QUIT RESUME RUN SELECT SERVER SET SHOW SPOOL TERMINATE UNDEFINE UNSET "
    "VERSION WITH";

constexpr std::string_view keywords =
    "ADVANCE AGGREGATE AND ARRAY BEGINNING BETWEEN BIGINT BOOLEAN BYTES CASCADE CASE CAST CHANGES "
    "COLUMN DATE DAYS DECIMAL DELETE DISTINCT DOUBLE ELSE EMIT EXISTS EXTENDED FALSE FILTER FINAL "
    "FORMAT FROM FULL FUNCTION GRACE GROUP HAVING HEADERS HOPPING HOURS IDLE_TIMEOUT INNER "
    "INTEGER INTERVAL INTO JOIN KAFKA_TOPIC KEY KEY_FORMAT LANGUAGE LEFT LIKE LIMIT MAP "
    "MILLISECONDS MINUTES NOT NULL ORDER OUTER OVER PARTITION PARTITIONS PERIOD PRECEDING PRIMARY "
    "PROCESS PROCESSOR QUALIFY REPLACE REPLICAS RETENTION RETURNS RIGHT ROWOFFSET ROWPARTITION "
    "ROWTIME SCRIPT SECONDS SELECT SESSION SIZE SLIDING START_AT STATE_TTL STREAM STRING STRUCT "
    "TABLE THEN TIME TIMESTAMP TOPIC TOPICS TRUE TUMBLING UNBOUNDED UNION VALUES VALUE_FORMAT "
    "VARCHAR WATERMARK WATERMARK_DELAY WHEN WHERE WINDOW WINDOWEND WINDOWSTART WITH WITHIN";

constexpr std::string_view listings =
    "ALL CONNECTORS FUNCTIONS PROCESSORS PROPERTIES QUERIES STREAMS TABLES TOPICS TYPES VARIABLES";

using Names = std::set<std::string> KnownNames::*;

/// What may follow each of the words in `after`.
struct Context {
    std::string_view after;
    std::string_view words;
    Names names = nullptr;
};

constexpr Context contexts[] = {
    {"SHOW LIST", listings},
    {"CREATE DROP", "CONNECTOR OR SINK SOURCE STREAM TABLE TYPE"},
    {"EMIT", "CHANGES FINAL"},
    {"OUTPUT", "CSV JSON TABULAR"},
    {"CLI", "COLUMN-WIDTH LIVE WRAP"},
    {"FROM", "BEGINNING", &KnownNames::sources},
    {"JOIN INTO STREAM TABLE EXISTS", "", &KnownNames::sources},
    {"DESCRIBE", "CONNECTOR FUNCTION STREAMS TABLES", &KnownNames::sources},
    {"FUNCTION", "", &KnownNames::functions},
    {"TERMINATE PAUSE RESUME", "ALL", &KnownNames::queries},
    {"EXPLAIN", "CREATE INSERT SELECT", &KnownNames::queries},
};

/// Empty at the start of a statement.
std::string last_token(std::string_view sql) {
    std::string_view last;
    Lexer lexer(sql);
    for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
        last = token.text == ";" ? "" : token.text;
    }
    return to_upper(last);
}

bool is_bare(std::string_view name) {
    const auto fits = [](unsigned char c) {
        return std::isupper(c) != 0 || std::isdigit(c) != 0 || c == '_';
    };
    return std::ranges::all_of(name, fits) && name.find_first_of("0123456789") != 0;
}

}  // namespace

std::vector<std::string> completions(const KnownNames& names, std::string_view before,
                                     std::string_view prefix) {
    const bool is_quoted = prefix.starts_with('`');
    const std::string start = to_upper(prefix.substr(is_quoted ? 1 : 0));
    const bool in_lower_case = to_upper(prefix) != prefix;
    std::set<std::string> found;
    const auto offer = [&](std::string_view word, bool needs_quotes) {
        if (word.empty() || !to_upper(word).starts_with(start)) {
            return;
        }
        const std::string bare = in_lower_case ? to_lower(word) : std::string(word);
        found.insert(needs_quotes ? quote_name(word) : bare);
    };
    const auto offer_words = [&](std::string_view words) {
        for (const std::string_view word : split(is_quoted ? "" : words, ' ')) {
            offer(word, false);
        }
    };
    const auto offer_names = [&](Names kind) {
        for (const std::string& name : names.*kind) {
            offer(name, is_quoted || (kind != &KnownNames::queries && !is_bare(name)));
        }
    };

    const std::string previous = last_token(before);
    const auto* context = std::ranges::find_if(contexts, [&](const Context& each) {
        return concat(' ', each.after, ' ').find(concat(' ', previous, ' ')) != std::string::npos;
    });
    if (previous.empty()) {
        offer_words(prefix.empty() ? "" : first_words);
    } else if (context != std::end(contexts)) {
        offer_words(context->words);
        if (context->names) {
            offer_names(context->names);
        }
    } else if (!prefix.empty()) {
        offer_words(keywords);
        offer_names(&KnownNames::sources);
        offer_names(&KnownNames::columns);
        offer_names(&KnownNames::functions);
    }
    return {found.begin(), found.end()};
}

}  // namespace weir::cli
