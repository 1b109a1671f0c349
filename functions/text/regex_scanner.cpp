#include "functions/text/regex_scanner.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/error.h"
#include "core/text.h"
#include "core/utf8.h"
#include "functions/text/regex_properties.h"

namespace weir {
namespace {

constexpr size_t longest_pattern = 64 << 10;

bool is_alphanumeric(char32_t c) {
    return (c >= '0' && c <= '9') || ((c | 0x20U) >= 'a' && (c | 0x20U) <= 'z');
}

bool is_case_property(std::string_view name) {
    const std::string lower = to_lower(name);
    return name.ends_with("Ll") || name.ends_with("Lu") || name.ends_with("Lt") ||
           lower.ends_with("case");
}

std::string escaped(char32_t c) {
    std::array<char, 8> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), uint32_t{c}, 16).ptr;
    return concat("\\x{", std::string_view(digits.data(), end), '}');
}

std::string without_quotes(std::string_view pattern) {
    std::string text;
    bool quoting = false;
    for (size_t offset = 0; offset < pattern.size();) {
        if (pattern.substr(offset, 2) == (quoting ? "\\E" : "\\Q")) {
            quoting = !quoting;
            offset += 2;
        } else if (quoting) {
            text += escaped(utf8::next(pattern, offset));
        } else {
            const size_t size = pattern[offset] == '\\' ? 2 : 1;
            text += pattern.substr(offset, size);
            offset += size;
        }
    }
    return text;
}

}  // namespace

/// A union of characters.
struct RegexScanner::Members {
    /// What can stand between one pair of brackets.
    std::string items;
    /// What cannot, each after a '|'.
    std::string others;

    std::string expression() const {
        if (others.empty()) {
            return items.empty() ? R"([^\x00-\x{10FFFF}])" : concat('[', items, ']');
        }
        if (items.empty()) {
            return concat("(?:", others.substr(1), ')');
        }
        return concat("(?:[", items, ']', others, ')');
    }
};

RegexScanner::RegexScanner(std::string_view pattern) : pattern_(pattern) {
    if (pattern.size() > longest_pattern) {
        fail(concat("it is longer than ", longest_pattern, " bytes"));
    }
    text_ = without_quotes(pattern);
}

void RegexScanner::fail(std::string_view cause) const {
    throw DataError(concat("invalid regular expression '", pattern_.substr(0, 100), "': ", cause));
}

std::string_view RegexScanner::rest() {
    while (flags_.comments && offset_ < text_.size()) {
        const char c = text_[offset_];
        if (c == '#') {
            offset_ = std::min(text_.find('\n', offset_), text_.size());
        } else if (c == ' ' || (c >= '\t' && c <= '\r')) {
            ++offset_;
        } else {
            break;
        }
    }
    return std::string_view(text_).substr(offset_);
}

bool RegexScanner::take(std::string_view prefix) {
    const bool found = rest().starts_with(prefix);
    offset_ += found ? prefix.size() : 0;
    return found;
}

std::string_view RegexScanner::take_until(char end) {
    const std::string_view text = rest();
    const size_t size = text.find(end);
    if (size == std::string_view::npos) {
        fail(concat("'", end, "' is missing"));
    }
    offset_ += size + 1;
    return text.substr(0, size);
}

char32_t RegexScanner::next() {
    if (offset_ == text_.size()) {
        fail("it ends too early");
    }
    return utf8::next(text_, offset_);
}

std::optional<char32_t> RegexScanner::take_digits(int base, size_t least, size_t most) {
    const std::string_view digits = std::string_view(text_).substr(offset_, most);
    uint32_t number = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    const auto size = static_cast<size_t>(end - digits.data());
    if (error != std::errc() || size < least || number > 0x10FFFF) {
        return std::nullopt;
    }
    offset_ += size;
    return number;
}

char32_t RegexScanner::take_utf16_escape() {
    const std::optional<char32_t> unit = take_digits(16, 4, 4);
    if (!unit) {
        fail("\\u takes four hexadecimal digits");
    }
    const size_t after_first = offset_;
    if ((*unit & 0xFC00U) == 0xD800 && take("\\u")) {
        const char32_t low = take_digits(16, 4, 4).value_or(0);
        if ((low & 0xFC00U) == 0xDC00) {
            return 0x10000 + ((*unit & 0x3FFU) << 10U) + (low & 0x3FFU);
        }
    }
    offset_ = after_first;
    return *unit;
}

char32_t RegexScanner::take_escaped_literal() {
    const char32_t letter = next();
    std::optional<char32_t> code;
    switch (letter) {
        case 'a':
            return '\a';
        case 'e':
            return 0x1B;
        case 'f':
            return '\f';
        case 'n':
            return '\n';
        case 'r':
            return '\r';
        case 't':
            return '\t';
        case 'c':
            return next() ^ 0x40U;
        case 'u':
            return take_utf16_escape();
        case '0':
            code = take_digits(8, 1, text_[offset_] <= '3' ? 3 : 2);
            break;
        case 'x':
            if (take("{")) {
                code = take_digits(16, 1, 8);
                code = take("}") ? code : std::nullopt;
            } else {
                code = take_digits(16, 2, 2);
            }
            break;
        default:
            if (!is_alphanumeric(letter)) {
                return letter;
            }
    }
    if (!code) {
        fail(concat("the escape \\", static_cast<char>(letter), " is unknown or incomplete"));
    }
    return *code;
}

char32_t RegexScanner::take_literal() {
    return take("\\") ? take_escaped_literal() : next();
}

bool RegexScanner::take_named_class(Members& members) {
    const std::string_view text = rest();
    if (text.size() < 2 || text[0] != '\\' ||
        std::string_view("dDsSwWhHvVpP").find(text[1]) == std::string_view::npos) {
        return false;
    }
    offset_ += 2;
    const char letter = to_lower(text.substr(1, 1))[0];
    std::string name;
    std::optional<std::string> items;
    if (letter == 'h') {
        items = R"(\x20\t\x{A0}\x{1680}\x{180E}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000})";
    } else if (letter == 'v') {
        items = R"(\n-\r\x{85}\x{2028}\x{2029})";
    } else if (letter == 'p' && take("{")) {
        name = take_until('}');
    } else if (letter == 'p') {
        utf8::append(name, next());
    } else if (letter == 'd') {
        name = "Digit";
    } else {
        name = letter == 's' ? "Space" : "Word";
    }
    if (flags_.ignore_case && (name == "Lower" || name == "Upper")) {
        name = "Alpha";
    } else if (flags_.ignore_case && is_case_property(name)) {
        name = "LC";
    }
    items = items ? items : regex_property(name, flags_.unicode_classes);
    if (!items) {
        fail(concat("there is no character property '", name, "'"));
    }
    if (letter == text[1]) {
        members.items += *items;
    } else {
        members.others += concat("|[^", *items, ']');
    }
    return true;
}

void RegexScanner::add_range(Members& members, char32_t first, char32_t last) const {
    std::string items;
    const auto add_part = [&](char32_t low, char32_t high, char32_t flip) {
        low = std::max(low, first);
        high = std::min(high, last);
        if (low <= high) {
            items += low == high ? escaped(low ^ flip)
                                 : concat(escaped(low ^ flip), '-', escaped(high ^ flip));
        }
    };
    // Surrogates cannot stand in UTF-8.
    add_part(0, 0xD7FF, 0);
    add_part(0xE000, 0x10FFFF, 0);
    if (flags_.ignore_case && flags_.unicode_case && !items.empty()) {
        members.others += concat("|(?i:[", items, "])");
        return;
    }
    if (flags_.ignore_case) {
        add_part('a', 'z', 0x20);
        add_part('A', 'Z', 0x20);
    }
    members.items += items;
}

void RegexScanner::take_member(Members& members, int depth) {
    if (take("[")) {
        members.others += concat('|', take_bracketed(depth + 1));
    } else if (!take_named_class(members)) {
        const char32_t first = take_literal();
        const bool is_range = !rest().starts_with("-]") && !rest().starts_with("-[") && take("-");
        const char32_t last = is_range ? take_literal() : first;
        if (last < first) {
            fail("a range of characters runs backwards");
        }
        add_range(members, first, last);
    }
}

std::string RegexScanner::take_bracketed(int depth) {
    if (depth > max_depth) {
        fail("it is nested too deeply");
    }
    const bool negated = take("^");
    std::string conditions;
    Members members;
    for (bool first = true; first || !take("]"); first = false) {
        if (rest().empty()) {
            fail("']' is missing");
        }
        if (!take("&&")) {
            take_member(members, depth);
        } else if (!first && !rest().starts_with(']')) {
            conditions += concat("(?=", members.expression(), ')');
            members = {};
        }
    }
    if (conditions.empty() && !negated) {
        return members.expression();
    }
    if (conditions.empty() && members.others.empty() && !members.items.empty()) {
        return concat("[^", members.items, ']');
    }
    require_backtracking();
    const std::string all = conditions + members.expression();
    return negated ? concat("(?:(?!", all, ")(?s:.))") : concat("(?:", all, ')');
}

std::string RegexScanner::take_character() {
    if (take("[")) {
        return take_bracketed(0);
    }
    Members members;
    if (!take_named_class(members)) {
        const char32_t literal = take_literal();
        add_range(members, literal, literal);
    }
    return members.expression();
}

}  // namespace weir
