#include "parser/script.h"

#include <algorithm>
#include <optional>

#include "core/text.h"
#include "parser/lexer.h"
#include "parser/statement_length.h"

namespace weir {
namespace {

Variables::const_iterator find_variable(const Variables& variables, std::string_view name) {
    return std::ranges::find_if(
        variables, [&](const auto& entry) { return equals_ignoring_case(entry.first, name); });
}

/// The value for a "${name}", or null.
const std::string* value_of(const Variables& variables, std::string_view reference) {
    const auto found = find_variable(variables, reference.substr(2, reference.size() - 3));
    return found == variables.end() ? nullptr : &found->second;
}

bool is_one_name_or_literal(std::string_view value) {
    const bool has_sign = value.starts_with('-') || value.starts_with('+');
    value.remove_prefix(has_sign ? 1 : 0);
    const Token token = Lexer(value).next();
    if (token.text.size() != value.size()) {
        return false;
    }
    switch (token.kind) {
        case TokenKind::Integer:
        case TokenKind::Decimal:
        case TokenKind::Double:
            return true;
        case TokenKind::String:
        case TokenKind::QuotedName:
            return !has_sign;
        case TokenKind::Word: {
            const std::string word = to_upper(value);
            return !has_sign &&
                   (!is_reserved(word) || word == "TRUE" || word == "FALSE" || word == "NULL");
        }
        default:
            return false;
    }
}

std::string substitute_bare(const Token& token, const Variables& variables) {
    const std::string* value = value_of(variables, token.text);
    if (value == nullptr) {
        throw SqlError(token.span, describe_mistake(token));
    }
    if (!is_one_name_or_literal(*value)) {
        throw SqlError(token.span, concat("outside quotes, ", token.text,
                                          " must be one name or literal, and it is: ", *value));
    }
    // After a minus sign, a negative number would otherwise open a comment.
    return value->starts_with('-') ? " " + *value : *value;
}

std::string substitute_quoted(std::string_view quoted, const Variables& variables) {
    const std::string content = unquote(quoted);
    std::string out;
    for (std::string_view rest = content; !rest.empty();) {
        const size_t length = variable_length(rest);
        if (rest.starts_with("$${")) {
            out += "${";
            rest.remove_prefix(3);
        } else if (const auto* value =
                       length > 0 ? value_of(variables, rest.substr(0, length)) : nullptr) {
            out += *value;
            check_statement_length(out.size());
            rest.remove_prefix(length);
        } else {
            out += rest.front();
            rest.remove_prefix(1);
        }
    }
    return quote(out, quoted.front());
}

}  // namespace

Script split_script(std::string_view text) {
    Script script;
    Lexer lexer(text);
    std::optional<uint32_t> start;
    for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
        if (token.text != ";") {
            start = start.value_or(token.span.offset);
        } else if (start) {
            script.statements.push_back({*start, token.span.offset + 1 - *start});
            start.reset();
        }
    }
    if (start) {
        script.unfinished = {*start, static_cast<uint32_t>(text.size()) - *start};
    }
    return script;
}

void define_variable(Variables& variables, std::string_view name, std::string_view value) {
    undefine_variable(variables, name);
    variables.emplace(name, value);
}

bool undefine_variable(Variables& variables, std::string_view name) {
    const auto found = find_variable(variables, name);
    if (found == variables.end()) {
        return false;
    }
    variables.erase(found);
    return true;
}

std::string substitute_variables(std::string_view statement, const Variables& variables) {
    std::string out;
    size_t copied = 0;
    Lexer lexer(statement);
    for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
        const bool quoted = token.kind == TokenKind::String || token.kind == TokenKind::QuotedName;
        if (quoted || token.kind == TokenKind::Variable) {
            out += statement.substr(copied, token.span.offset - copied);
            out += quoted ? substitute_quoted(token.text, variables)
                          : substitute_bare(token, variables);
            copied = token.span.offset + token.span.length;
            check_statement_length(out.size());
        }
    }
    return out.append(statement.substr(copied));
}

}  // namespace weir
