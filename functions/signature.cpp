#include "functions/signature.h"

#include <algorithm>
#include <stdexcept>

#include "core/text.h"

namespace weir {
namespace {

using Kind = TypePattern::Kind;

class DeclarationReader {
public:
    explicit DeclarationReader(std::string_view text) : text_(text), rest_(text) {}

    bool at_end() const { return trim(rest_).empty(); }

    bool skip(std::string_view token) {
        rest_ = trim(rest_);
        const bool found = rest_.starts_with(token);
        rest_.remove_prefix(found ? token.size() : 0);
        return found;
    }

    void require(bool condition) const {
        if (!condition) {
            throw std::logic_error(
                concat("the declaration '", text_, "' is wrong at '", rest_, "'"));
        }
    }

    /// An operator's name holds any characters.
    std::string function_name() {
        const std::string_view name = rest_.substr(0, rest_.find('(', 1));
        rest_.remove_prefix(name.size());
        return std::string(name);
    }

    /// What the text leaves out comes from `fallback`, which has the same form.
    Parameter parameter(std::string_view fallback) {
        Parameter result;
        result.name = word('a', 'z');
        result.constant = skip("CONST");
        rest_ = trim(rest_);
        if (rest_.empty() || rest_.find_first_of(",).") == 0) {
            require(!fallback.empty());
            const Parameter known = DeclarationReader(fallback).parameter("");
            result.type = known.type;
            result.variadic = known.variadic;
        } else {
            result.type = type();
        }
        result.variadic = skip("...") || result.variadic;
        return result;
    }

    TypePattern type() {
        if (skip("(")) {
            TypePattern lambda{.kind = Kind::Lambda, .children = types(")")};
            require(skip("=>"));
            lambda.children.push_back(type());
            return lambda;
        }
        const std::string_view name = word('A', 'Z');
        if (name.size() == 1) {
            return {.kind = Kind::Variable, .letter = name.front()};
        }
        if (name == "ANY" || name == "UNIT") {
            return {.kind = name == "ANY" ? Kind::Any : Kind::Unit};
        }
        TypePattern named{.kind = Kind::Named, .id = type_id(name)};
        if (named.id == TypeId::Array || named.id == TypeId::Map) {
            require(skip("<"));
            named.children = types(">");
            require(named.children.size() == (named.id == TypeId::Map ? 2 : 1));
        }
        return named;
    }

private:
    std::string_view word(char low, char high) {
        rest_ = trim(rest_);
        const auto is_letter = [&](char c) { return c >= low && c <= high; };
        size_t size = 0;
        while (size < rest_.size() && (is_letter(rest_[size]) || rest_[size] == '_' ||
                                       (rest_[size] >= '0' && rest_[size] <= '9'))) {
            ++size;
        }
        const std::string_view found = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return found;
    }

    std::vector<TypePattern> types(std::string_view closer) {
        std::vector<TypePattern> list = {type()};
        while (skip(",")) {
            list.push_back(type());
        }
        require(skip(closer));
        return list;
    }

    TypeId type_id(std::string_view name) const {
        auto id = TypeId::Struct;
        while (id != TypeId::Null && type_name(id) != name) {
            id = static_cast<TypeId>(static_cast<int>(id) - 1);
        }
        require(id != TypeId::Null);
        return id;
    }

    std::string_view text_;
    std::string_view rest_;
};

std::string list_text(std::span<const TypePattern> patterns) {
    std::vector<std::string> parts;
    for (const TypePattern& pattern : patterns) {
        parts.push_back(pattern.to_string());
    }
    return join(parts, ", ");
}

}  // namespace

std::string TypePattern::to_string() const {
    switch (kind) {
        case Kind::Named:
            return children.empty() ? std::string(type_name(id))
                                    : concat(type_name(id), '<', list_text(children), '>');
        case Kind::Variable:
            return {letter};
        case Kind::Unit:
            return "UNIT";
        case Kind::Lambda:
            return concat('(', list_text({children.data(), children.size() - 1}), ") => ",
                          children.back().to_string());
        case Kind::Any:
            break;
    }
    return "ANY";
}

Signature Signature::parse(std::string_view declaration,
                           std::optional<std::span<const std::string_view>> parameters,
                           std::string_view result) {
    std::span<const std::string_view> known = parameters.value_or(decltype(known)());
    if (!known.empty() && known.back().empty()) {
        known = known.first(known.size() - 1);  // the arena
    }
    DeclarationReader reader(declaration);
    Signature signature{.name = reader.function_name()};
    std::vector<Parameter>& list = signature.parameters;
    if (reader.skip("(")) {
        while (!reader.skip(")")) {
            reader.require(list.empty() || reader.skip(","));
            list.push_back(reader.parameter(list.size() < known.size() ? known[list.size()] : ""));
        }
    } else {
        for (const std::string_view type : known) {
            list.push_back(DeclarationReader(type).parameter(""));
        }
    }
    const bool has_result = reader.skip("->");
    reader.require(has_result || !result.empty());
    signature.result = has_result ? reader.type() : DeclarationReader(result).type();
    reader.require(reader.at_end() && std::ranges::count(list, true, &Parameter::variadic) <= 1);

    // A body must never read an argument that a call may lack.
    if (parameters) {
        const bool takes_rest = !known.empty() && known.back().ends_with("...");
        const auto fixed =
            static_cast<size_t>(std::ranges::count(list, false, &Parameter::variadic));
        reader.require(takes_rest ? fixed + 1 >= known.size()
                                  : fixed == known.size() && fixed == list.size());
    }
    return signature;
}

std::string Signature::to_string() const {
    std::vector<std::string> parts;
    parts.reserve(parameters.size());
    for (const Parameter& parameter : parameters) {
        parts.push_back(concat(parameter.name, parameter.name.empty() ? "" : " ",
                               parameter.type.to_string(), parameter.variadic ? "..." : ""));
    }
    return concat(name, '(', join(parts, ", "), ')');
}

}  // namespace weir
