#include "formats/json_schema/shape.h"

#include <algorithm>
#include <map>
#include <utility>

#include <nlohmann/json.hpp>

#include "core/decimal.h"
#include "core/error.h"
#include "core/text.h"
#include "core/value_text.h"
#include "formats/json_union.h"

namespace weir::json_schema {
namespace {

using Json = nlohmann::ordered_json;
using Kind = Shape::Kind;

// A few definitions that each refer to the next one twice unfold to a shape of any size.
constexpr size_t most_shapes = 100'000;
constexpr size_t deepest = 300;
/// What ksqlDB takes where the schema does not say.
constexpr int64_t default_precision = 64;

Json parse_document(const std::string& text) {
    const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
        if (std::cmp_greater(depth, deepest)) {
            throw Error(concat("The JSON schema is nested more than ", deepest, " deep."));
        }
        return true;
    };
    return Json::parse(text, limit_depth);
}

/// Null if it is missing.
const Json& member_of(const Json& object, const std::string& name) {
    static const Json missing;
    const auto found = object.find(name);
    return found == object.end() ? missing : *found;
}

std::string text_of(const Json& object, const std::string& name) {
    const Json& member = member_of(object, name);
    return member.is_string() ? member.get<std::string>() : "";
}

Type decimal_type(const Json& schema) {
    const Json& parameters = member_of(schema, "connect.parameters");
    const int64_t precision =
        parse_integer(text_of(parameters, "connect.decimal.precision")).value_or(default_precision);
    const int64_t scale = parse_integer(text_of(parameters, "scale")).value_or(0);
    if (precision < 1 || precision > decimal::max_digits || scale < 0 || scale > precision) {
        throw Error(concat("The JSON schema has a decimal with the precision ", precision,
                           " and the scale ", scale, ", which no DECIMAL has."));
    }
    return Type::decimal(static_cast<int>(precision), static_cast<int>(scale));
}

Type number_type(const Json& schema, bool is_whole) {
    const std::string title = text_of(schema, "title");
    const std::string width = text_of(schema, "connect.type");
    if (title == "org.apache.kafka.connect.data.Decimal") {
        return decimal_type(schema);
    }
    if (title == "org.apache.kafka.connect.data.Date") {
        return TypeId::Date;
    }
    if (title == "org.apache.kafka.connect.data.Time") {
        return TypeId::Time;
    }
    if (title == "org.apache.kafka.connect.data.Timestamp") {
        return TypeId::Timestamp;
    }
    if (width == "int8" || width == "int16" || width == "int32") {
        return TypeId::Integer;
    }
    return is_whole || width == "int64" ? TypeId::Bigint : TypeId::Double;
}

/// The `type` that a value of `enum` or `const` has.
std::string type_word(const Json& value) {
    return value.is_number_integer() ? "integer" : value.type_name();
}

Shape holding(Kind kind, Shape element) {
    Shape shape{.kind = kind};
    shape.members.push_back({.shape = std::move(element)});
    return shape;
}

/// Null only makes the others nullable, and scalars of one type are one branch.
Shape either(std::vector<Shape> branches) {
    Shape all{.kind = Kind::Union};
    for (Shape& branch : branches) {
        all.is_nullable = all.is_nullable || branch.is_nullable;
        const bool is_known = std::ranges::any_of(all.members, [&](const Member& other) {
            return branch.kind == Kind::Scalar && other.shape.scalar == branch.scalar;
        });
        if (branch.kind != Kind::Null && !is_known) {
            all.members.push_back({.name = concat(union_field_prefix, all.members.size()),
                                   .shape = std::move(branch)});
        }
    }
    if (all.members.empty()) {
        return {.kind = Kind::Null, .is_nullable = true};
    }
    if (all.members.size() > 1) {
        return all;
    }
    Shape only = std::move(all.members[0].shape);
    only.is_nullable = all.is_nullable;
    return only;
}

/// Makes `shape` what both allow, as far as types go.
void merge(Shape& shape, Shape other) {
    const bool is_open =
        shape.kind == Kind::Any ||
        (shape.kind == Kind::Object && shape.members.empty() && other.kind != Kind::Any);
    if (is_open) {
        shape = std::move(other);
    } else if (shape.kind == Kind::Object && other.kind == Kind::Object) {
        for (Member& member : other.members) {
            const auto same = std::ranges::find(shape.members, member.name, &Member::name);
            if (same == shape.members.end()) {
                shape.members.push_back(std::move(member));
            } else {
                same->is_required = same->is_required || member.is_required;
                merge(same->shape, std::move(member.shape));
            }
        }
    }
}

class Unfolding {
public:
    explicit Unfolding(const Schema& schema) : root_(parse_document(schema.text)) {
        for (const Schema::Reference& reference : schema.references) {
            documents_.emplace(reference.name, parse_document(reference.text));
        }
    }

    Shape root() { return unfold(root_, root_); }

private:
    Shape unfold(const Json& schema, const Json& document) {
        if (++shapes_ > most_shapes || open_.size() == deepest) {
            throw Error("The JSON schema is too large once its references are followed.");
        }
        Shape shape{.is_nullable = true};
        if (!schema.is_object() || std::ranges::count(open_, &schema) > 0) {
            return shape;
        }
        open_.push_back(&schema);
        merge(shape, own_shape(schema, document));
        if (const std::string reference = text_of(schema, "$ref"); !reference.empty()) {
            merge(shape, follow(reference, document));
        }
        for (const Json& part : member_of(schema, "allOf")) {
            merge(shape, unfold(part, document));
        }
        for (const char* keyword : {"oneOf", "anyOf"}) {
            std::vector<Shape> branches;
            for (const Json& branch : member_of(schema, keyword)) {
                branches.push_back(unfold(branch, document));
            }
            // Branches that only constrain, as with `required`, leave the type as it is.
            if (std::ranges::any_of(branches, [](const Shape& b) { return b.kind != Kind::Any; })) {
                merge(shape, either(std::move(branches)));
            }
        }
        open_.pop_back();
        if (schema.contains("default")) {
            shape.default_text = member_of(schema, "default").dump();
        }
        return shape;
    }

    Shape own_shape(const Json& schema, const Json& document) {
        std::vector<std::string> words;
        // A string iterates as itself.
        for (const Json& word : member_of(schema, "type")) {
            words.push_back(word.is_string() ? word.get<std::string>() : "");
        }
        if (words.empty()) {
            for (const Json& value :
                 member_of(schema, schema.contains("const") ? "const" : "enum")) {
                words.push_back(type_word(value));
            }
        }
        if (words.empty() && (schema.contains("properties") || schema.contains("items"))) {
            words.emplace_back(schema.contains("items") ? "array" : "object");
        }
        if (words.empty()) {
            return {.is_nullable = true};
        }
        std::vector<Shape> branches;
        for (auto word = words.begin(); word != words.end(); ++word) {
            if (std::find(words.begin(), word, *word) == word) {
                branches.push_back(typed_shape(*word, schema, document));
            }
        }
        return either(std::move(branches));
    }

    Shape typed_shape(const std::string& word, const Json& schema, const Json& document) {
        const std::string connect_type = text_of(schema, "connect.type");
        if (word == "null") {
            return {.kind = Kind::Null, .is_nullable = true};
        }
        if (word == "boolean") {
            return {.kind = Kind::Scalar, .scalar = TypeId::Boolean};
        }
        if (word == "integer" || word == "number") {
            return {.kind = Kind::Scalar, .scalar = number_type(schema, word == "integer")};
        }
        if (word == "string") {
            return {.kind = Kind::Scalar,
                    .scalar = connect_type == "bytes" ? TypeId::Bytes : TypeId::String};
        }
        if (word == "array") {
            Shape items = unfold(member_of(schema, "items"), document);
            const auto value = std::ranges::find(items.members, "value", &Member::name);
            return connect_type == "map" && value != items.members.end()
                       ? holding(Kind::Entries, std::move(value->shape))
                       : holding(Kind::Array, std::move(items));
        }
        if (word != "object") {
            throw Error(concat("The JSON schema has the unknown type '", word, "'."));
        }
        const Json& others = member_of(schema, "additionalProperties");
        if (member_of(schema, "properties").empty() && others.is_object()) {
            return holding(Kind::Map, unfold(others, document));
        }
        return object_shape(schema, document);
    }

    /// In the order of `connect.index`, or else of the text.
    Shape object_shape(const Json& schema, const Json& document) {
        std::multimap<int64_t, Member> members;
        const Json& required = member_of(schema, "required");
        for (const auto& property : member_of(schema, "properties").items()) {
            const Json& index = member_of(property.value(), "connect.index");
            const auto is_it = [&](const Json& name) { return name == property.key(); };
            members.emplace(index.is_number_integer() ? index.get<int64_t>() : std::ssize(members),
                            Member{.name = property.key(),
                                   .shape = unfold(property.value(), document),
                                   .is_required = std::ranges::any_of(required, is_it)});
        }
        Shape shape{.kind = Kind::Object};
        shape.members.reserve(members.size());
        for (auto& [index, member] : members) {
            shape.members.push_back(std::move(member));
        }
        return shape;
    }

    Shape follow(const std::string& reference, const Json& document) {
        const size_t hash = std::min(reference.find('#'), reference.size());
        const Json* target = hash == 0 ? &document : find_document(reference.substr(0, hash));
        const std::string path = reference.substr(std::min(hash + 1, reference.size()));
        if (target == nullptr || !(path.empty() || path.starts_with('/')) ||
            !target->contains(Json::json_pointer(path))) {
            throw Error(concat("The JSON schema refers to '", reference,
                               "', which is neither in it nor among its references."));
        }
        return unfold(target->at(Json::json_pointer(path)), *target);
    }

    /// A relative address and a reference's name may differ in what stands before the last slash.
    const Json* find_document(const std::string& address) const {
        if (const auto exact = documents_.find(address); exact != documents_.end()) {
            return &exact->second;
        }
        const auto file_of = [](const std::string& name) {
            return name.substr(name.rfind('/') + 1);
        };
        for (const auto& [name, document] : documents_) {
            if (file_of(name) == file_of(address) || text_of(document, "$id") == address) {
                return &document;
            }
        }
        return text_of(root_, "$id") == address ? &root_ : nullptr;
    }

    Json root_;
    std::map<std::string, Json> documents_;
    std::vector<const Json*> open_;
    size_t shapes_ = 0;
};

}  // namespace

Shape shape_of(const Schema& schema) {
    try {
        return Unfolding(schema).root();
    } catch (const Json::exception& error) {
        throw Error(concat("The JSON schema is not valid: ", error.what()));
    }
}

std::optional<Type> type_of(const Shape& shape) {
    if (shape.kind == Kind::Scalar) {
        return shape.scalar;
    }
    std::vector<Field> fields;
    for (const Member& member : shape.members) {
        if (std::optional<Type> type = type_of(member.shape)) {
            fields.push_back({member.name, std::move(*type)});
        }
    }
    if (shape.kind == Kind::Object || shape.kind == Kind::Union) {
        return Type::structure(std::move(fields));
    }
    if (fields.empty()) {
        return std::nullopt;
    }
    return shape.kind == Kind::Array ? Type::array(fields[0].type)
                                     : Type::map(TypeId::String, fields[0].type);
}

}  // namespace weir::json_schema
