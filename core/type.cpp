#include "core/type.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace weir {

std::string_view type_name(TypeId id) {
    static constexpr std::array names = {"NULL",      "BOOLEAN", "INTEGER", "BIGINT", "DECIMAL",
                                         "DOUBLE",    "STRING",  "BYTES",   "TIME",   "DATE",
                                         "TIMESTAMP", "ARRAY",   "MAP",     "STRUCT"};
    return names.at(static_cast<size_t>(id));
}

Type::Type(TypeId id, std::vector<Field> children)
    : id_(id), children_(std::make_shared<const std::vector<Field>>(std::move(children))) {}

Type Type::decimal(int precision, int scale) {
    Type type(TypeId::Decimal);
    type.precision_ = precision;
    type.scale_ = scale;
    return type;
}

Type Type::array(Type element) {
    return {TypeId::Array, {{"", std::move(element)}}};
}

Type Type::map(Type key, Type value) {
    return {TypeId::Map, {{"", std::move(key)}, {"", std::move(value)}}};
}

Type Type::structure(std::vector<Field> fields) {
    return {TypeId::Struct, std::move(fields)};
}

const Type& Type::element() const {
    return children_->back().type;
}

const Type& Type::key() const {
    return children_->front().type;
}

std::span<const Field> Type::fields() const {
    return children_ ? std::span<const Field>(*children_) : std::span<const Field>();
}

std::string Type::to_string() const {
    switch (id_) {
        case TypeId::Decimal:
            return concat("DECIMAL(", precision_, ", ", scale_, ")");
        case TypeId::Array:
            return concat("ARRAY<", element().to_string(), ">");
        case TypeId::Map:
            return concat("MAP<", key().to_string(), ", ", element().to_string(), ">");
        case TypeId::Struct: {
            std::vector<std::string> parts;
            for (const Field& field : fields()) {
                parts.push_back(concat(quote_name(field.name), " ", field.type.to_string()));
            }
            return concat("STRUCT<", join(parts, ", "), ">");
        }
        default:
            return std::string(type_name(id_));
    }
}

bool Type::operator==(const Type& other) const {
    return id_ == other.id_ && precision_ == other.precision_ && scale_ == other.scale_ &&
           std::ranges::equal(fields(), other.fields());
}

std::string quote_name(std::string_view name) {
    std::string quoted = "`";
    for (const char c : name) {
        quoted.append(c == '`' ? 2 : 1, c);
    }
    return quoted + '`';
}

}  // namespace weir
