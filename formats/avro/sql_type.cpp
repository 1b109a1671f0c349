#include <algorithm>
#include <optional>
#include <vector>

#include "core/error.h"
#include "core/text.h"
#include "formats/avro/codec.h"

namespace weir::avro {
namespace {

class Translation {
public:
    /// None where SQL has no such type.
    std::optional<Type> type_of(const Node& node) {
        // Named types that each use the next twice would else multiply without end.
        constexpr size_t max_depth = 100;
        if (--types_left_ < 0 || path_.size() > max_depth) {
            throw Error("it is too large, or nested too deeply, for columns");
        }
        if (std::ranges::find(path_, &node) != path_.end()) {
            return std::nullopt;
        }
        path_.push_back(&node);
        std::optional<Type> type = node.kind < Kind::Array ? scalar(node) : nested(node);
        path_.pop_back();
        return type;
    }

private:
    static std::optional<Type> scalar(const Node& node) {
        if (node.logical == Logical::Decimal) {
            return Type::decimal(node.precision, node.scale);
        }
        switch (node.kind) {
            case Kind::Boolean:
                return TypeId::Boolean;
            case Kind::Int:
                if (node.logical == Logical::None) {
                    return TypeId::Integer;
                }
                return node.logical == Logical::Date ? TypeId::Date : TypeId::Time;
            case Kind::Long:
                // Finer times stay numbers, as in ksqlDB, since a TIMESTAMP would lose digits.
                return node.logical == Logical::Timestamp && node.units == 1 ? TypeId::Timestamp
                                                                             : TypeId::Bigint;
            case Kind::Float:
            case Kind::Double:
                return TypeId::Double;
            case Kind::Bytes:
            case Kind::Fixed:
                return TypeId::Bytes;
            case Kind::String:
            case Kind::Enum:
                return TypeId::String;
            default:
                return std::nullopt;
        }
    }

    std::optional<Type> nested(const Node& node) {
        if (const Node* entry = entry_of(node); entry != nullptr && entry->is_map_entry) {
            const auto key = type_of(*entry->members.front().type);
            const auto value = type_of(*entry->members.back().type);
            if (!key || !value || !key->is(TypeId::String)) {
                return std::nullopt;
            }
            return Type::map(*key, *value);
        }
        if (node.element != nullptr) {
            const auto element = type_of(*node.element);
            if (!element) {
                return std::nullopt;
            }
            return node.kind == Kind::Map ? Type::map(TypeId::String, *element)
                                          : Type::array(*element);
        }
        std::vector<Field> fields;
        size_t values = 0;
        for (const Member& member : node.members) {
            values += member.type->kind == Kind::Null ? 0 : 1;
            if (auto type = type_of(*member.type)) {
                fields.push_back({member.name, std::move(*type)});
            }
        }
        if (node.kind == Kind::Union && fields.empty()) {
            return std::nullopt;
        }
        return node.kind == Kind::Union && values == 1 ? fields.front().type
                                                       : Type::structure(std::move(fields));
    }

    std::vector<const Node*> path_;
    int types_left_ = 100'000;
};

}  // namespace

Type sql_type(const Node& root) {
    if (auto type = Translation().type_of(root)) {
        return std::move(*type);
    }
    throw Error(concat("SQL has no type for this Avro ", root.name));
}

}  // namespace weir::avro
