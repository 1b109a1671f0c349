#include "functions/widening.h"

#include <algorithm>

namespace weir {
namespace {

Type common_number(const Type& left, const Type& right) {
    const TypeId wider = std::max(left.id(), right.id());
    if (wider != TypeId::Decimal) {
        return wider;
    }
    const Type a = as_decimal(left);
    const Type b = as_decimal(right);
    const int scale = std::max(a.scale(), b.scale());
    return Type::decimal(std::max(a.precision() - a.scale(), b.precision() - b.scale()) + scale,
                         scale);
}

std::optional<Type> common_struct(const Type& left, const Type& right) {
    std::vector<Field> fields(left.fields().begin(), left.fields().end());
    for (const Field& field : right.fields()) {
        const auto known = std::ranges::find(fields, field.name, &Field::name);
        if (known == fields.end()) {
            fields.push_back(field);
        } else if (auto type = common_type(known->type, field.type)) {
            known->type = std::move(*type);
        } else {
            return std::nullopt;
        }
    }
    return Type::structure(std::move(fields));
}

}  // namespace

Type as_decimal(const Type& type) {
    if (type.is(TypeId::Decimal)) {
        return type;
    }
    if (type.is(TypeId::Null)) {
        return Type::decimal(1, 0);
    }
    return Type::decimal(type.is(TypeId::Bigint) ? 19 : 10, 0);
}

std::optional<Type> common_type(const Type& left, const Type& right) {
    if (left.is(TypeId::Null) || right.is(TypeId::Null)) {
        return left.is(TypeId::Null) ? right : left;
    }
    if (left.is_numeric() && right.is_numeric()) {
        return common_number(left, right);
    }
    if (left.id() != right.id()) {
        return std::nullopt;
    }
    if (left.is(TypeId::Struct)) {
        return common_struct(left, right);
    }
    if (!left.is_nested()) {
        return left;
    }
    const auto element = common_type(left.element(), right.element());
    if (left.is(TypeId::Array)) {
        return element ? std::optional(Type::array(*element)) : std::nullopt;
    }
    const auto key = common_type(left.key(), right.key());
    return key && element ? std::optional(Type::map(*key, *element)) : std::nullopt;
}

}  // namespace weir
