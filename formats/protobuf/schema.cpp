#include "formats/protobuf/schema.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/text.h"

namespace weir::protobuf {
namespace {

// A few messages that each hold the next one twice unfold to a type of any size.
constexpr size_t most_fields = 100'000;
constexpr size_t deepest_type = 100;

/// Unfolds messages into SQL types.
class Inference {
public:
    std::vector<Field> columns(const Message& message) {
        if (open_.size() == deepest_type) {
            throw Error(concat("The messages of ", open_[0]->full_name, " are nested more than ",
                               deepest_type, " deep."));
        }
        open_.push_back(&message);
        std::vector<std::vector<Field>> members(message.oneofs.size());
        std::vector<Field> others;
        for (const MessageField& field : message.fields) {
            if (++fields_ > most_fields) {
                throw Error(concat("The message ", open_[0]->full_name, " unfolds to more than ",
                                   most_fields, " fields."));
            }
            if (std::optional<Type> type = field_type(field)) {
                auto& list = field.oneof < 0 ? others : members[static_cast<size_t>(field.oneof)];
                list.push_back({field.name, std::move(*type)});
            }
        }
        open_.pop_back();
        std::vector<Field> all;
        for (size_t i = 0; i < members.size(); ++i) {
            if (!members[i].empty()) {
                all.push_back({message.oneofs[i], Type::structure(std::move(members[i]))});
            }
        }
        all.insert(all.end(), others.begin(), others.end());
        return all;
    }

private:
    std::optional<Type> field_type(const MessageField& field) {
        std::optional<Type> element = element_type(field);
        if (!element || !field.is_repeated) {
            return element;
        }
        if (!field.is_map()) {
            return Type::array(*element);
        }
        if (element->fields().size() != 2) {
            return std::nullopt;
        }
        return Type::map(TypeId::String, element->fields()[1].type);
    }

    std::optional<Type> element_type(const MessageField& field) {
        if (field.message == nullptr) {
            return scalar_type(field.kind);
        }
        if (const TypeId meant = type_meant_by(*field.message); meant != TypeId::Null) {
            return meant == TypeId::Decimal ? Type::decimal(field.precision, field.scale) : meant;
        }
        if (std::ranges::count(open_, field.message) > 0) {
            return std::nullopt;
        }
        return Type::structure(columns(*field.message));
    }

    std::vector<const Message*> open_;
    size_t fields_ = 0;
};

/// Adds the way to the message to `indexes`, and the name of each other one to `names`.
bool find_message(std::span<const Message* const> messages, std::string_view full_name,
                  std::vector<int64_t>& indexes, std::vector<std::string>& names) {
    for (size_t i = 0; i < messages.size(); ++i) {
        indexes.push_back(static_cast<int64_t>(i));
        if (full_name.empty() || messages[i]->full_name == full_name) {
            return true;
        }
        names.push_back(messages[i]->full_name);
        if (find_message(messages[i]->nested, full_name, indexes, names)) {
            return true;
        }
        indexes.pop_back();
    }
    return false;
}

}  // namespace

Wire MessageField::wire() const {
    switch (kind) {
        case Kind::Double:
        case Kind::Fixed64:
        case Kind::Sfixed64:
            return Wire::Fixed64;
        case Kind::Float:
        case Kind::Fixed32:
        case Kind::Sfixed32:
            return Wire::Fixed32;
        case Kind::String:
        case Kind::Bytes:
        case Kind::Message:
            return Wire::Sized;
        case Kind::Group:
            return Wire::GroupStart;
        default:
            return Wire::Varint;
    }
}

bool MessageField::is_map() const {
    return is_repeated && message != nullptr && message->meaning == Meaning::MapEntry;
}

std::string MessageField::type_text() const {
    constexpr std::string_view names[] = {"",         "double",   "float",   "int64",  "uint64",
                                          "int32",    "fixed64",  "fixed32", "bool",   "string",
                                          "group",    "message",  "bytes",   "uint32", "enum",
                                          "sfixed32", "sfixed64", "sint32",  "sint64"};
    return concat(is_repeated ? "repeated " : "",
                  message != nullptr ? message->full_name : names[static_cast<size_t>(kind)]);
}

const MessageField* Message::field_for(std::string_view column) const {
    auto found = std::ranges::find(fields, column, &MessageField::name);
    if (found == fields.end()) {
        found = std::ranges::find(fields, column,
                                  [](const MessageField& field) { return to_upper(field.name); });
    }
    return found == fields.end() ? nullptr : &*found;
}

int Message::oneof_for(std::string_view column) const {
    const auto found = std::ranges::find_if(oneofs, [&](const std::string& name) {
        return name == column || to_upper(name) == column;
    });
    return found == oneofs.end() ? -1 : static_cast<int>(found - oneofs.begin());
}

const Message& Schema::message_at(std::span<const int64_t> indexes) const {
    const Message* message = nullptr;
    for (const int64_t index : indexes) {
        const auto& choices = message == nullptr ? top_level_ : message->nested;
        if (index < 0 || std::cmp_greater_equal(index, choices.size())) {
            throw DataError(concat("its schema has no message at the index ", index));
        }
        message = choices[static_cast<size_t>(index)];
    }
    if (message == nullptr) {
        throw DataError("it names no message");
    }
    return *message;
}

std::vector<int64_t> Schema::indexes_of(std::string_view full_name) const {
    std::vector<int64_t> indexes;
    std::vector<std::string> names;
    if (find_message(top_level_, full_name, indexes, names)) {
        return indexes;
    }
    if (names.empty()) {
        throw Error("The Protobuf schema has no message.");
    }
    throw Error(concat("The Protobuf schema has no message ", full_name, ". It has ",
                       join(names, ", "), "."));
}

TypeId scalar_type(Kind kind) {
    switch (kind) {
        case Kind::Double:
        case Kind::Float:
            return TypeId::Double;
        case Kind::Int32:
        case Kind::Sint32:
        case Kind::Sfixed32:
            return TypeId::Integer;
        case Kind::Bool:
            return TypeId::Boolean;
        case Kind::String:
        case Kind::Enum:
            return TypeId::String;
        case Kind::Bytes:
            return TypeId::Bytes;
        default:
            return TypeId::Bigint;
    }
}

TypeId type_meant_by(const Message& message) {
    switch (message.meaning) {
        case Meaning::Wrapper:
            return scalar_type(message.fields[0].kind);
        case Meaning::Timestamp:
            return TypeId::Timestamp;
        case Meaning::Date:
            return TypeId::Date;
        case Meaning::Time:
            return TypeId::Time;
        case Meaning::Decimal:
            return TypeId::Decimal;
        default:
            return TypeId::Null;
    }
}

std::vector<Field> parts_of(const Message& message) {
    std::vector<Field> parts;
    parts.reserve(message.fields.size());
    for (const MessageField& field : message.fields) {
        parts.push_back({field.name, scalar_type(field.kind)});
    }
    return parts;
}

TypeId type_of_key(const Message& entry) {
    const MessageField& key = entry.fields[0];
    return key.message == nullptr ? scalar_type(key.kind) : type_meant_by(*key.message);
}

std::vector<Field> columns_of(const Message& message) {
    return Inference().columns(message);
}

}  // namespace weir::protobuf
