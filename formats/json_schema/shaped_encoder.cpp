#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/json_text.h"
#include "core/text.h"
#include "formats/coercion.h"
#include "formats/json_schema/shape.h"

namespace weir::json_schema {
namespace {

using Kind = Shape::Kind;

bool can_hold(const Type& held, const Type& type) {
    switch (held.id()) {
        case TypeId::Bigint:
            return type.is(TypeId::Bigint) || type.is(TypeId::Integer) ||
                   type.is(TypeId::Timestamp) || type.is(TypeId::Date) || type.is(TypeId::Time);
        case TypeId::Double:
            return type.is_numeric();
        case TypeId::String:
            return type.is(TypeId::String) || type.is(TypeId::Bytes);
        default:
            return held.is(type.id());
    }
}

/// The JSON format's own writer for one value.
std::unique_ptr<Encoder> plain_encoder(const Type& type) {
    return make_encoder({.name = "JSON", .columns = {{"", type}}, .unwrapped = true});
}

/// The member of exactly the column's name, or else the first whose name in upper case is that.
const Member* member_for(const Shape& shape, const std::string& column) {
    auto found = std::ranges::find(shape.members, column, &Member::name);
    if (found == shape.members.end()) {
        found = std::ranges::find(shape.members, column,
                                  [](const Member& member) { return to_upper(member.name); });
    }
    return found == shape.members.end() ? nullptr : &*found;
}

/// Writes values of one type in one shape.
class Writer {
public:
    Writer(const Shape& shape, const Type& type)
        : kind_(shape.kind), for_null_(shape.is_nullable ? "null" : shape.default_text) {
        const bool is_map = kind_ == Kind::Map || kind_ == Kind::Entries;
        if (kind_ == Kind::Any || (kind_ == Kind::Scalar && can_hold(shape.scalar, type))) {
            kind_ = Kind::Scalar;
            plain_ = plain_encoder(type);
        } else if ((kind_ == Kind::Array && type.is(TypeId::Array)) ||
                   (is_map && type.is(TypeId::Map))) {
            element_ = std::make_unique<Writer>(shape.members[0].shape, type.element());
            plain_ = plain_encoder(TypeId::String);
        } else if ((kind_ == Kind::Object || kind_ == Kind::Union) && type.is(TypeId::Struct)) {
            add_properties(shape, type.fields());
        } else {
            const std::optional<Type> held = type_of(shape);
            throw DataError(concat("the type is ", type.to_string(), ", and the schema has ",
                                   held ? held->to_string() : "no SQL type"));
        }
    }

    void write(Value value, Bytes& out) const {
        if (value.is_null()) {
            if (for_null_.empty()) {
                throw DataError("the value is NULL, which the schema does not allow");
            }
            out += for_null_;
        } else if (kind_ == Kind::Scalar) {
            plain_->encode({&value, 1}, out);
        } else if (kind_ == Kind::Object) {
            write_object(value.items(), out);
        } else if (kind_ == Kind::Union) {
            write_branch(value.items(), out);
        } else {
            write_items(value.items(), out);
        }
    }

private:
    struct Property {
        std::string name;
        /// The name as JSON, and a colon.
        std::string lead;
        size_t column = 0;
        /// Null if it has no column, and is `constant`.
        std::unique_ptr<Writer> writer;
        std::string constant;
        bool is_required = false;
    };

    void add_properties(const Shape& shape, std::span<const Field> columns) {
        std::vector<const Member*> members;
        members.reserve(columns.size());
        for (const Field& column : columns) {
            const Member* member = member_for(shape, column.name);
            if (member == nullptr || std::ranges::count(members, member) > 0) {
                throw DataError(concat("the schema has no property for ", quote_name(column.name)));
            }
            members.push_back(member);
        }
        for (const Member& member : shape.members) {
            Property property{.name = member.name, .is_required = member.is_required};
            append_json_string(property.lead, member.name);
            property.lead += ':';
            property.column =
                static_cast<size_t>(std::ranges::find(members, &member) - members.begin());
            if (property.column < columns.size()) {
                try {
                    property.writer =
                        std::make_unique<Writer>(member.shape, columns[property.column].type);
                } catch (const DataError& error) {
                    throw error_in(columns[property.column].name, error);
                }
            } else if (kind_ == Kind::Object) {
                property.constant = constant_for(member);
            }
            if (property.writer || !property.constant.empty()) {
                properties_.push_back(std::move(property));
            }
        }
    }

    /// Empty if the member can be left out.
    static std::string constant_for(const Member& member) {
        const Shape& shape = member.shape;
        if (!shape.default_text.empty()) {
            return shape.default_text;
        }
        if (member.is_required && !shape.is_nullable) {
            throw DataError(concat("the schema requires the property ", quote_name(member.name),
                                   ", which has no column and no default"));
        }
        return member.is_required || (shape.is_nullable && shape.kind != Kind::Any) ? "null" : "";
    }

    void write_object(Row fields, Bytes& out) const {
        out += '{';
        const size_t start = out.size();
        for (const Property& property : properties_) {
            const Writer* writer = property.writer.get();
            if (writer != nullptr && fields[property.column].is_null() &&
                writer->for_null_.empty() && !property.is_required) {
                continue;
            }
            out += out.size() == start ? "" : ",";
            out += property.lead;
            if (writer == nullptr) {
                out += property.constant;
                continue;
            }
            try {
                writer->write(fields[property.column], out);
            } catch (const DataError& error) {
                throw error_in(property.name, error);
            }
        }
        out += '}';
    }

    void write_branch(Row fields, Bytes& out) const {
        const auto is_set = [&](const Property& branch) {
            return !fields[branch.column].is_null();
        };
        if (std::ranges::count_if(properties_, is_set) > 1) {
            throw DataError("a union holds one value, and several fields are not NULL");
        }
        if (const auto branch = std::ranges::find_if(properties_, is_set);
            branch != properties_.end()) {
            branch->writer->write(fields[branch->column], out);
        } else {
            write(Value(), out);
        }
    }

    void write_items(Row items, Bytes& out) const {
        out += kind_ == Kind::Map ? '{' : '[';
        for (size_t i = 0; i < items.size(); ++i) {
            out += i == 0 ? "" : ",";
            if (kind_ != Kind::Array) {
                out += kind_ == Kind::Entries ? R"({"key":)" : "";
                if (!plain_->encode(items.subspan(i++, 1), out)) {
                    throw DataError("a map's key is NULL");
                }
                out += kind_ == Kind::Entries ? R"(,"value":)" : ":";
            }
            element_->write(items[i], out);
            out += kind_ == Kind::Entries ? "}" : "";
        }
        out += kind_ == Kind::Map ? '}' : ']';
    }

    Kind kind_;
    /// What stands for NULL. Empty if nothing can.
    std::string for_null_;
    /// Of a scalar, or of a map's keys.
    std::unique_ptr<Encoder> plain_;
    std::unique_ptr<Writer> element_;
    std::vector<Property> properties_;
};

class ShapedEncoder final : public Encoder {
public:
    ShapedEncoder(const Shape& shape, const FormatSpec& spec)
        : writer_(shape, spec.unwrapped ? spec.columns[0].type : Type::structure(spec.columns)),
          columns_(spec.columns.size()),
          unwrapped_(spec.unwrapped) {}

    bool encode(Row row, Bytes& out) override {
        const Value value = unwrapped_ ? row[0] : Value::structure(row.first(columns_));
        if (value.is_null()) {
            return false;
        }
        writer_.write(value, out);
        return true;
    }

private:
    Writer writer_;
    size_t columns_;
    bool unwrapped_;
};

}  // namespace

std::unique_ptr<Encoder> shaped_encoder(const Shape& shape, const FormatSpec& spec) {
    try {
        return std::make_unique<ShapedEncoder>(shape, spec);
    } catch (const DataError& error) {
        throw Error(concat("The columns do not fit the JSON schema: ", error.what(), "."));
    }
}

}  // namespace weir::json_schema
