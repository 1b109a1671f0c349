#include <algorithm>
#include <functional>
#include <vector>

#include "core/error.h"
#include "core/utf8.h"
#include "core/value_order.h"
#include "functions/operators/operators.h"
#include "functions/registry.h"

namespace weir {
namespace {

/// Neither value is NULL.
template <typename Test>
bool holds(Value left, Value right) {
    switch (left.kind()) {
        case TypeId::Integer:
        case TypeId::Bigint:
        case TypeId::Timestamp:
            return Test()(left.as_int(), right.as_int());
        case TypeId::Double:
            return Test()(left.as_double(), right.as_double());
        default:
            if constexpr (Test()(-1, 0) == Test()(1, 0)) {
                return Test()(equal_values(left, right), true);
            } else {
                return Test()(compare_values(left, right), 0);
            }
    }
}

template <typename Test>
void declare_comparison(Registry& registry, std::string_view name) {
    registry.op(name, [](Value left, Value right) {
        return !left.is_null() && !right.is_null() && holds<Test>(left, right);
    });
}

bool is_distinct(Value left, Value right) {
    if (left.is_null() || right.is_null()) {
        return left.is_null() != right.is_null();
    }
    return holds<std::not_equal_to<>>(left, right);
}

/// Searches the constants of the list by halves, and the rest one by one.
class InList {
public:
    explicit InList(const CallSite& site) {
        for (size_t i = 1; i < site.constants.size(); ++i) {
            if (site.constants[i]) {
                constants_.push_back(*site.constants[i]);
            } else {
                others_.push_back(i - 1);
            }
        }
        std::ranges::sort(constants_, ValueLess());
    }

    bool operator()(Value value, Rest list) const {
        return !value.is_null() && (std::ranges::binary_search(constants_, value, ValueLess()) ||
                                    std::ranges::any_of(others_, [&](size_t i) {
                                        return equal_values(value, list.values[i]);
                                    }));
    }

private:
    std::vector<Value> constants_;
    std::vector<size_t> others_;
};

/// A piece of a LIKE pattern: one character, or a wildcard.
struct Token {
    char32_t character = 0;
    bool is_wildcard = false;
};

Token next_token(std::string_view pattern, size_t& offset, std::optional<char32_t> escape) {
    const char32_t character = utf8::next(pattern, offset);
    if (character != escape) {
        return {character, character == '%' || character == '_'};
    }
    if (offset == pattern.size()) {
        throw DataError("a LIKE pattern ends with its escape character");
    }
    return {utf8::next(pattern, offset), false};
}

// Only the latest % ever needs to take more text, so this needs no recursion.
bool is_like(std::string_view text, std::string_view pattern, std::optional<char32_t> escape) {
    size_t in_text = 0;
    size_t in_pattern = 0;
    size_t retry_text = text.size();
    size_t retry_pattern = 0;
    while (in_text < text.size() || in_pattern < pattern.size()) {
        if (in_pattern < pattern.size()) {
            const Token token = next_token(pattern, in_pattern, escape);
            if (token.is_wildcard && token.character == '%') {
                if (in_pattern == pattern.size()) {
                    return true;
                }
                retry_text = in_text;
                retry_pattern = in_pattern;
                continue;
            }
            if (in_text < text.size() &&
                (utf8::next(text, in_text) == token.character || token.is_wildcard)) {
                continue;
            }
        }
        if (retry_text == text.size()) {
            return false;
        }
        utf8::next(text, retry_text);
        in_text = retry_text;
        in_pattern = retry_pattern;
    }
    return true;
}

Value like(Value text, Value pattern, Rest escapes) {
    if (text.is_null() || pattern.is_null()) {
        return op::failure();
    }
    std::optional<char32_t> escape;
    if (!escapes.values.empty()) {
        size_t offset = 0;
        escape = utf8::next(escapes.values.front().as_bytes(), offset);
    }
    return Value::boolean(is_like(text.as_bytes(), pattern.as_bytes(), escape));
}

}  // namespace

void register_predicates(Registry& registry) {
    declare_comparison<std::equal_to<>>(registry, op::equal);
    declare_comparison<std::not_equal_to<>>(registry, op::not_equal);
    declare_comparison<std::less<>>(registry, op::less);
    declare_comparison<std::less_equal<>>(registry, op::less_or_equal);
    declare_comparison<std::greater<>>(registry, op::greater);
    declare_comparison<std::greater_equal<>>(registry, op::greater_or_equal);
    registry.op(op::is_distinct_from, is_distinct);
    registry.op(op::is_null, [](Value value) { return value.is_null(); });
    registry.op("NOT(BOOLEAN) -> BOOLEAN", [](Value flag) {
        return flag.is_null() ? op::failure() : Value::boolean(!flag.as_bool());
    });
    registry.op_per_site(op::in, [](const CallSite& site) { return InList(site); });
    registry.op("LIKE(STRING, STRING, STRING...) -> BOOLEAN", like);
}

}  // namespace weir
