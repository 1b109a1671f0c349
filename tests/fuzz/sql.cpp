#include "parser/expression_tree.h"
#include "parser/parser.h"
#include "parser/script.h"
#include "tests/fuzz/target.h"

namespace weir {
namespace {

void refusals_point_into_the_text(std::string_view sql, const auto& parse) {
    try {
        parse(sql);
    } catch (const SqlError& error) {
        require(error.span().offset + error.span().length <= sql.size(), "the span is in the text");
        require(error.render(sql).starts_with("line "), "the error names its line");
    }
}

void printing_reads_back(std::string_view sql) {
    const std::string printed = ast::to_sql(*parse_expression(sql));
    try {
        require(ast::to_sql(*parse_expression(printed)) == printed, printed);
    } catch (const SqlError& error) {
        // Printing adds parentheses, which count toward the limit on nesting.
        require(std::string_view(error.what()).find("nest") != std::string_view::npos, printed);
    }
}

}  // namespace

void fuzz(std::string_view input) {
    refusals_point_into_the_text(input, parse_statements);
    refusals_point_into_the_text(input, parse_type);
    refusals_point_into_the_text(input, parse_duration);
    refusals_point_into_the_text(input, printing_reads_back);
    refusals_point_into_the_text(input, [](std::string_view sql) {
        substitute_variables(sql, {{"A", "it's"}, {"B", "12"}});
    });
    for (const Span statement : split_script(input).statements) {
        require(text_of(input, statement).ends_with(';'), "a statement ends at a semicolon");
    }
}

}  // namespace weir
