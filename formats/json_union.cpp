#include "formats/json_union.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/text.h"
#include "core/value_text.h"

namespace weir {
namespace {

bool is_branch_name(std::string_view name) {
    return equals_ignoring_case(name.substr(0, union_field_prefix.size()), union_field_prefix);
}

size_t number_fit(const Type& type, std::string_view text) {
    if (type.is(TypeId::Double) || type.is(TypeId::Decimal)) {
        return 1;
    }
    const std::optional<int64_t> number = parse_integer(text);
    const bool is_wide = type.is(TypeId::Bigint) || type.is(TypeId::Timestamp);
    const bool is_narrow =
        type.is(TypeId::Integer) || type.is(TypeId::Date) || type.is(TypeId::Time);
    return number && (is_wide || (is_narrow && std::in_range<int32_t>(*number))) ? 2 : 0;
}

/// A struct that has more of the members fits better. A map beats only one that has none.
size_t object_fit(const Type& type, JsonScanner& in) {
    if (!type.is(TypeId::Struct)) {
        return type.is(TypeId::Map) ? 2 : 0;
    }
    size_t fit = 1;
    std::string_view name;
    for (bool is_first = true; in.next_member(is_first, name); is_first = false) {
        const auto is_it = [&](const Field& field) {
            return equals_ignoring_case(field.name, name);
        };
        fit += std::ranges::any_of(type.fields(), is_it) ? 2 : 0;
        in.skip_value();
    }
    return fit;
}

/// 0 if the value cannot be of that type.
size_t fit_of(const Type& type, JsonScanner in) {
    const JsonToken token = in.peek();
    if (is_union(type)) {
        size_t best = 0;
        for (const Field& branch : type.fields()) {
            best = std::max(best, fit_of(branch.type, in));
        }
        return best;
    }
    const auto first_or_second = [&](TypeId first, TypeId second) -> size_t {
        return (type.is(first) ? 2 : 0) + (type.is(second) ? 1 : 0);
    };
    switch (token) {
        case JsonToken::Number:
            return number_fit(type, in.read_number());
        case JsonToken::String:
            return first_or_second(TypeId::String, TypeId::Bytes);
        case JsonToken::Array:
            return first_or_second(TypeId::Array, TypeId::Map);
        case JsonToken::Object:
            return object_fit(type, in);
        default:
            return type.is(TypeId::Boolean) ? 1 : 0;
    }
}

}  // namespace

bool is_union(const Type& type) {
    return type.is(TypeId::Struct) && !type.fields().empty() &&
           std::ranges::all_of(type.fields(), is_branch_name, &Field::name);
}

std::optional<size_t> choose_branch(std::span<const Field> branches, JsonScanner in) {
    std::string_view name;
    if (JsonScanner object = in; object.peek() == JsonToken::Object &&
                                 object.next_member(true, name) && is_branch_name(name)) {
        return std::nullopt;
    }
    std::optional<size_t> chosen;
    size_t best = 0;
    for (size_t i = 0; i < branches.size(); ++i) {
        if (const size_t fit = fit_of(branches[i].type, in); fit > best) {
            best = fit;
            chosen = i;
        }
    }
    return chosen;
}

}  // namespace weir
