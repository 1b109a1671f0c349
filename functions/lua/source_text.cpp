#include "functions/lua/source_text.h"

#include <algorithm>
#include <cctype>
#include <span>
#include <vector>

#include "core/text.h"

namespace weir::lua {
namespace {

bool is_word_part(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// Of the [[...]] or [=[...]=] that the text starts with, or 0.
size_t long_bracket_length(std::string_view text) {
    const size_t second = text.find_first_not_of('=', 1);
    if (!text.starts_with('[') || second == std::string_view::npos || text[second] != '[') {
        return 0;
    }
    const std::string closing = concat(']', text.substr(1, second - 1), ']');
    const size_t end = text.find(closing, second);
    return end == std::string_view::npos ? text.size() : end + closing.size();
}

size_t token_length(std::string_view text) {
    if (text.starts_with("--")) {
        const size_t block = long_bracket_length(text.substr(2));
        return block != 0 ? 2 + block : std::min(text.find_first_of("\r\n"), text.size());
    }
    if (text.starts_with('"') || text.starts_with('\'')) {
        size_t end = 1;
        while (end < text.size() && text[end] != text.front()) {
            end += text[end] == '\\' ? 2 : 1;
        }
        return std::min(end + 1, text.size());
    }
    const auto word =
        static_cast<size_t>(std::ranges::find_if_not(text, is_word_part) - text.begin());
    return std::max(
        {word, long_bracket_length(text), text.starts_with("..") ? size_t{2} : size_t{1}});
}

/// Without comments. A number may come in parts.
std::vector<std::string_view> tokens_of(std::string_view text) {
    std::vector<std::string_view> tokens;
    while (!text.empty()) {
        const std::string_view token = text.substr(0, token_length(text));
        text.remove_prefix(token.size());
        if (!token.starts_with("--") && std::isspace(static_cast<unsigned char>(token[0])) == 0) {
            tokens.push_back(token);
        }
    }
    return tokens;
}

}  // namespace

bool mentions(std::string_view body, std::string_view name) {
    return std::ranges::count(tokens_of(body), name) != 0;
}

std::optional<std::set<std::string>> fields_read(std::string_view body, std::string_view function) {
    const std::vector<std::string_view> tokens = tokens_of(body);
    const auto uses = [&](std::string_view name) { return std::ranges::count(tokens, name); };
    if (uses(function) != 1 || uses("_G") != 0 || uses("_ENV") != 0) {
        return std::nullopt;
    }
    // function on_row ( ctx , row )
    const auto name = std::ranges::find(tokens, function);
    if (name == tokens.begin() || name[-1] != "function" || tokens.end() - name < 7 ||
        name[1] != "(" || name[3] != "," || name[5] != ")") {
        return std::nullopt;
    }
    const std::string_view parameter = name[4];
    const std::span rest(name + 6, tokens.end());
    std::set<std::string> fields;
    int depth = 1;
    for (size_t i = 0; i < rest.size() && depth > 0; ++i) {
        if (rest[i] == "function") {
            return std::nullopt;  // A closure could keep the parameter beyond the call.
        }
        if (rest[i] == "if" || rest[i] == "do") {
            ++depth;
        } else if (rest[i] == "end") {
            --depth;
        } else if (rest[i] == parameter) {
            if (i + 2 >= rest.size() || rest[i + 1] != ".") {
                return std::nullopt;
            }
            fields.emplace(rest[i + 2]);
        }
    }
    return fields;
}

}  // namespace weir::lua
