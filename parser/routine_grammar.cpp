#include <set>

#include "core/text.h"
#include "parser/grammar.h"

namespace weir::grammar {
namespace {

std::optional<ast::RoutineKind> routine_kind(TokenStream& tokens) {
    if (tokens.accept("FUNCTION")) {
        return ast::RoutineKind::Function;
    }
    if (tokens.accept("AGGREGATE")) {
        tokens.accept("FUNCTION");
        return ast::RoutineKind::Aggregate;
    }
    if (tokens.accept("PROCESSOR")) {
        return ast::RoutineKind::Processor;
    }
    return std::nullopt;
}

ast::Name routine_name(TokenStream& tokens, ast::RoutineKind kind) {
    if (kind == ast::RoutineKind::Processor) {
        return tokens.name("the processor's name");
    }
    const ast::Name name = tokens.name("the function's name");
    return {to_upper(name.text), name.span};
}

/// Items in parentheses, each of which starts with a name of its own.
template <typename Rest>
auto named_items(TokenStream& tokens, std::string_view what, Rest rest) {
    tokens.expect("(");
    std::set<std::string> seen;
    return tokens.list_until(")", [&] {
        ast::Name name = tokens.name(concat("a ", what, "'s name"));
        if (!seen.insert(name.text).second) {
            throw SqlError(name.span, concat("two ", what, "s are named ", name.text, "."));
        }
        return rest(std::move(name));
    });
}

std::vector<ast::TypeField> typed_names(TokenStream& tokens, std::string_view what) {
    return named_items(tokens, what, [&](ast::Name name) {
        return ast::TypeField{std::move(name), type(tokens)};
    });
}

ast::StateVariable state_variable(TokenStream& tokens, ast::Name name) {
    using Kind = ast::StateVariable::Kind;
    ast::StateVariable result{.name = std::move(name)};
    if (tokens.accept("LIST")) {
        result.kind = Kind::List;
    } else if (tokens.accept("MAP")) {
        result.kind = Kind::Map;
    } else if (!tokens.accept("VALUE")) {
        tokens.fail_among({"VALUE<type>", "LIST<type>", "MAP<type, type>"});
    }
    tokens.expect("<");
    if (result.kind == Kind::Map) {
        result.key = type(tokens);
        tokens.expect(",");
    }
    result.value = type(tokens);
    tokens.expect(">");
    if (tokens.accept("TTL")) {
        result.ttl = tokens.duration();
    }
    result.span = tokens.since(result.name.span);
    return result;
}

void processor_signature(TokenStream& tokens, ast::CreateRoutine& routine) {
    tokens.expect("RETURNS");
    const Span start = tokens.peek().span;
    routine.returns.id = TypeId::Struct;
    routine.returns.children = typed_names(tokens, "column");
    routine.returns.span = tokens.since(start);
    if (tokens.accept("STATE")) {
        routine.state = named_items(tokens, "variable", [&](ast::Name name) {
            return state_variable(tokens, std::move(name));
        });
    }
}

void body(TokenStream& tokens, ast::CreateRoutine& routine) {
    tokens.expect("LANGUAGE");
    tokens.expect("LUA");
    tokens.expect("AS");
    const bool is_string = tokens.at(TokenKind::String);
    if (!is_string && !tokens.at(TokenKind::Code)) {
        tokens.fail("the code, between $$ and $$");
    }
    const Token& token = tokens.take();
    const auto mark = static_cast<uint32_t>(is_string ? 1 : code_mark(token.text).size());
    routine.body_span = {token.span.offset + mark, token.span.length - (2 * mark)};
    routine.body = is_string ? unquote(token.text) : std::string(tokens.text(routine.body_span));
}

}  // namespace

std::optional<ast::CreateRoutine> create_routine(TokenStream& tokens) {
    const auto kind = routine_kind(tokens);
    if (!kind) {
        return std::nullopt;
    }
    ast::CreateRoutine result{.kind = *kind, .if_not_exists = if_not_exists(tokens)};
    result.name = routine_name(tokens, *kind);
    if (*kind == ast::RoutineKind::Processor) {
        processor_signature(tokens, result);
    } else {
        result.parameters = typed_names(tokens, "parameter");
        tokens.expect("RETURNS");
        result.returns = type(tokens);
    }
    body(tokens, result);
    return result;
}

std::optional<ast::DropRoutine> drop_routine(TokenStream& tokens) {
    const auto kind = routine_kind(tokens);
    if (!kind) {
        return std::nullopt;
    }
    ast::DropRoutine result{.kind = *kind, .if_exists = if_exists(tokens)};
    result.name = routine_name(tokens, *kind);
    result.cascade = tokens.accept("CASCADE");
    return result;
}

}  // namespace weir::grammar
