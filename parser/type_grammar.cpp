#include <algorithm>
#include <array>
#include <set>

#include "core/text.h"
#include "parser/grammar.h"

namespace weir::grammar {
namespace {

constexpr int max_precision = 1000;

TypeId built_in(std::string_view word) {
    if (word == "INT") {
        return TypeId::Integer;
    }
    if (word == "VARCHAR") {
        return TypeId::String;
    }
    for (auto number = static_cast<uint8_t>(TypeId::Boolean);
         number <= static_cast<uint8_t>(TypeId::Struct); ++number) {
        if (word == type_name(TypeId{number})) {
            return TypeId{number};
        }
    }
    return TypeId::Null;
}

void decimal_parameters(TokenStream& tokens, ast::TypeName& result) {
    if (!tokens.accept("(")) {
        tokens.fail("a precision and a scale, as in DECIMAL(9, 2)");
    }
    const int64_t precision = tokens.count("the precision");
    if (!tokens.accept(",")) {
        tokens.fail("a comma and the scale, as in DECIMAL(9, 2)");
    }
    const int64_t scale = tokens.count("the scale");
    tokens.expect(")");
    if (precision < 1 || precision > max_precision) {
        throw SqlError(tokens.since(result.span),
                       concat("a DECIMAL's precision must be from 1 to ", max_precision, "."));
    }
    if (scale > precision) {
        throw SqlError(tokens.since(result.span),
                       "a DECIMAL's precision must be at least its scale.");
    }
    result.precision = static_cast<int>(precision);
    result.scale = static_cast<int>(scale);
}

std::vector<ast::TypeField> struct_fields(TokenStream& tokens) {
    if (tokens.accept("<>")) {
        return {};
    }
    tokens.expect("<");
    std::set<std::string> seen;
    return tokens.list_until(">", [&] {
        ast::Name name = tokens.name("a field's name");
        if (!seen.insert(name.text).second) {
            throw SqlError(name.span, concat("the struct has two fields named ", name.text, "."));
        }
        return ast::TypeField{std::move(name), type(tokens)};
    });
}

}  // namespace

ast::TypeName type(TokenStream& tokens) {
    const TokenStream::Nesting nesting(tokens);
    if (!tokens.at_name()) {
        tokens.fail("a type");
    }
    const ast::Name name = tokens.name("a type");
    ast::TypeName result{.id = built_in(name.text), .span = name.span};
    switch (result.id) {
        case TypeId::Null:
            result.custom = name.text;
            break;
        case TypeId::Decimal:
            decimal_parameters(tokens, result);
            break;
        case TypeId::Array:
        case TypeId::Map:
            tokens.expect("<");
            result.children.push_back({.type = type(tokens)});
            if (result.id == TypeId::Map) {
                tokens.expect(",");
                result.children.push_back({.type = type(tokens)});
            }
            tokens.expect(">");
            break;
        case TypeId::Struct:
            result.children = struct_fields(tokens);
            break;
        default:
            // ksqlDB takes VARCHAR(STRING), as DESCRIBE prints it, and ignores a length.
            if (tokens.accept("(")) {
                if (!tokens.accept("STRING")) {
                    tokens.count("a length");
                }
                tokens.expect(")");
            }
    }
    result.span = tokens.since(name.span);
    return result;
}

}  // namespace weir::grammar
