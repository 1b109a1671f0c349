#include "formats/avro/schema.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <nlohmann/json.hpp>

#include "core/bytes.h"
#include "core/decimal.h"
#include "core/error.h"
#include "core/text.h"
#include "core/utf8.h"
#include "core/value_text.h"
#include "formats/avro/wire.h"

namespace weir::avro {
namespace {

using nlohmann::json;

/// In the order of Kind.
constexpr auto kind_names =
    std::to_array<std::string_view>({"null", "boolean", "int", "long", "float", "double", "bytes",
                                     "string", "fixed", "enum", "array", "map", "record"});

constexpr int max_json_depth = 400;
/// Kafka Connect's, for a decimal that states none.
constexpr int default_precision = 64;

[[noreturn]] void refuse(std::string_view cause) {
    throw Error(concat("not a valid Avro schema: ", cause));
}

json parse_json(const std::string& text) {
    const auto limit_depth = [](int depth, json::parse_event_t /*event*/, json& /*value*/) {
        if (depth > max_json_depth) {
            refuse("it is nested too deeply");
        }
        return true;
    };
    json parsed = json::parse(text, limit_depth, false, true);
    if (parsed.is_discarded()) {
        refuse("it is not JSON");
    }
    return parsed;
}

/// Null if the object has no such member.
const json& member(const json& object, const char* name) {
    static const json absent;
    const auto found = object.find(name);
    return found == object.end() ? absent : *found;
}

std::string text_of(const json& object, const char* name) {
    const json& value = member(object, name);
    return value.is_string() ? value.get<std::string>() : std::string();
}

/// Kafka Connect's parameters hold numbers as text.
std::optional<int64_t> number_of(const json& object, const char* name) {
    const json& value = member(object, name);
    return value.is_number_integer() ? value.get<int64_t>() : parse_integer(text_of(object, name));
}

const json& list_of(const json& object, const char* name, const Node& node) {
    const json& list = member(object, name);
    if (!list.is_array()) {
        refuse(concat(node.name, " has no ", name));
    }
    return list;
}

void read_decimal(const json& object, Node& node) {
    const json& parameters = member(object, "connect.parameters");
    const int64_t scale =
        number_of(object, "scale").value_or(number_of(parameters, "scale").value_or(0));
    const int64_t precision =
        number_of(object, "precision")
            .value_or(
                number_of(parameters, "connect.decimal.precision").value_or(default_precision));
    // The specification says to ignore a logical type that is invalid.
    if (scale >= 0 && precision > 0 && scale <= precision && precision <= decimal::max_digits) {
        node.logical = Logical::Decimal;
        node.precision = static_cast<int>(precision);
        node.scale = static_cast<int>(scale);
    }
}

void read_logical_type(const json& object, Node& node) {
    struct Known {
        std::string_view name;
        Kind kind;
        Logical logical;
        int64_t units = 1;
    };
    static constexpr auto known = std::to_array<Known>({
        {"date", Kind::Int, Logical::Date},
        {"time-millis", Kind::Int, Logical::Time},
        {"time-micros", Kind::Long, Logical::Time, 1000},
        {"timestamp-millis", Kind::Long, Logical::Timestamp},
        {"timestamp-micros", Kind::Long, Logical::Timestamp, 1000},
        {"timestamp-nanos", Kind::Long, Logical::Timestamp, 1'000'000},
        {"local-timestamp-micros", Kind::Long, Logical::Timestamp, 1000},
        {"local-timestamp-nanos", Kind::Long, Logical::Timestamp, 1'000'000},
        {"org.apache.kafka.connect.data.Date", Kind::Int, Logical::Date},
        {"org.apache.kafka.connect.data.Time", Kind::Int, Logical::Time},
        {"org.apache.kafka.connect.data.Timestamp", Kind::Long, Logical::Timestamp},
    });
    const std::string name =
        text_of(object, object.contains("logicalType") ? "logicalType" : "connect.name");
    if ((name == "decimal" || name == "org.apache.kafka.connect.data.Decimal") &&
        (node.kind == Kind::Bytes || node.kind == Kind::Fixed)) {
        read_decimal(object, node);
    }
    for (const Known& each : known) {
        if (each.name == name && each.kind == node.kind) {
            node.logical = each.logical;
            node.units = each.units;
        }
    }
}

class Parser {
public:
    explicit Parser(std::deque<Node>& nodes) : nodes_(nodes) {}

    /// `space` is the namespace of the enclosing type.
    const Node& parse(const json& type, const std::string& space) {
        if (type.is_array()) {
            return parse_union(type, space);
        }
        const json& word = type.is_object() ? member(type, "type") : type;
        if (type.is_object() && word.is_structured()) {
            return parse(word, space);
        }
        if (!word.is_string()) {
            refuse("a type is a name, an object with a \"type\", or a list");
        }
        const std::string name = word == "error" ? "record" : word.get<std::string>();
        const auto place = std::ranges::find(kind_names, name) - kind_names.begin();
        const auto kind = static_cast<Kind>(place);
        if (place == std::ssize(kind_names) || (type.is_string() && kind > Kind::String)) {
            return named(word.get<std::string>(), space);
        }
        Node& node = nodes_.emplace_back(Node{.kind = kind, .name = name});
        if (type.is_object()) {
            complete(node, type, space);
        }
        return node;
    }

private:
    const Node& named(const std::string& name, const std::string& space) const {
        for (const std::string& full : {concat(space, '.', name), name}) {
            if (const auto found = named_.find(full); found != named_.end()) {
                return *found->second;
            }
        }
        refuse(concat("the type ", name, " is not defined"));
    }

    const Node& parse_union(const json& branches, const std::string& space) {
        Node& node = nodes_.emplace_back(Node{.kind = Kind::Union, .name = "union"});
        for (const json& branch : branches) {
            const Node& type = parse(branch, space);
            if (type.kind == Kind::Union) {
                refuse("a union holds a union");
            }
            node.members.push_back({type.name.substr(type.name.rfind('.') + 1), &type});
        }
        return node;
    }

    /// Returns the type's namespace.
    std::string define(Node& node, const json& object, const std::string& enclosing) {
        const std::string name = text_of(object, "name");
        if (name.empty()) {
            refuse(concat("a ", node.name, " type has no name"));
        }
        const std::string space =
            member(object, "namespace").is_string() ? text_of(object, "namespace") : enclosing;
        const bool is_full = space.empty() || name.find('.') != std::string::npos;
        node.name = is_full ? name : concat(space, '.', name);
        // A schema may spell out again what one of its references defines.
        named_[node.name] = &node;
        const size_t dot = node.name.rfind('.');
        return dot == std::string::npos ? "" : node.name.substr(0, dot);
    }

    void complete(Node& node, const json& object, const std::string& space) {
        if (node.kind == Kind::Array || node.kind == Kind::Map) {
            node.element =
                &parse(member(object, node.kind == Kind::Array ? "items" : "values"), space);
        } else if (node.kind == Kind::Record) {
            parse_fields(node, object, define(node, object, space));
        } else if (node.kind == Kind::Enum) {
            define(node, object, space);
            for (const json& symbol : list_of(object, "symbols", node)) {
                if (!symbol.is_string()) {
                    refuse(concat("a symbol of ", node.name, " is not a string"));
                }
                node.symbols.push_back(symbol.get<std::string>());
            }
        } else if (node.kind == Kind::Fixed) {
            define(node, object, space);
            const int64_t size = number_of(object, "size").value_or(-1);
            if (size < 0 || size > INT32_MAX) {
                refuse(concat(node.name, " has no size"));
            }
            node.size = static_cast<size_t>(size);
        }
        read_logical_type(object, node);
    }

    void parse_fields(Node& node, const json& object, const std::string& space) {
        node.is_map_entry = text_of(object, "connect.internal.type") == "MapEntry" ||
                            node.name == "io.confluent.connect.avro.MapEntry";
        for (const json& field : list_of(object, "fields", node)) {
            Member parsed{.name = text_of(field, "name")};
            if (parsed.name.empty()) {
                refuse(concat("a field of ", node.name, " has no name"));
            }
            parsed.type = &parse(member(field, "type"), space);
            if (field.contains("default")) {
                parsed.fallback = field.at("default").dump();
            }
            node.members.push_back(std::move(parsed));
        }
    }

    std::deque<Node>& nodes_;
    std::map<std::string, const Node*> named_;
};

/// Turns a default value from its JSON form into its binary one.
class DefaultEncoder {
public:
    Bytes out;

    /// False if the value does not fit.
    bool put(const Node& type, const json& value) {
        // Defaults can refer to defaults, and so to themselves.
        if (--steps_left_ < 0) {
            return false;
        }
        switch (type.kind) {
            case Kind::Null:
                return value.is_null();
            case Kind::Boolean:
                out += value == true ? '\1' : '\0';
                return value.is_boolean();
            case Kind::Int:
            case Kind::Long:
                return put_whole(type, value);
            case Kind::Float:
            case Kind::Double:
                put_real(out, type.kind, value.is_number() ? value.get<double>() : 0);
                return value.is_number();
            case Kind::Array:
            case Kind::Map:
                return (type.kind == Kind::Map ? value.is_object() : value.is_array()) &&
                       put_items(type, value);
            case Kind::Record:
                return value.is_object() && put_fields(type, value);
            case Kind::Union:
                return put_branch(type, value);
            default:
                return value.is_string() && put_text(type, value.get<std::string>());
        }
    }

private:
    bool put_whole(const Node& type, const json& value) {
        const int64_t number = value.is_number_integer() ? value.get<int64_t>() : 0;
        put_signed(out, number);
        return value.is_number_integer() &&
               (type.kind == Kind::Long || std::in_range<int32_t>(number));
    }

    bool put_text(const Node& type, const std::string& text) {
        if (type.kind == Kind::Enum) {
            const auto found = std::ranges::find(type.symbols, text);
            put_signed(out, found - type.symbols.begin());
            return found != type.symbols.end();
        }
        Bytes bytes;
        for (size_t offset = 0; offset < text.size();) {
            bytes += static_cast<char>(utf8::next(text, offset));
        }
        if (type.kind == Kind::Fixed) {
            out += bytes;
            return bytes.size() == type.size;
        }
        put_counted(out, type.kind == Kind::String ? text : bytes);
        return true;
    }

    bool put_items(const Node& type, const json& items) {
        if (!items.empty()) {
            put_signed(out, static_cast<int64_t>(items.size()));
        }
        for (auto item = items.begin(); item != items.end(); ++item) {
            if (type.kind == Kind::Map) {
                put_counted(out, item.key());
            }
            if (!put(*type.element, *item)) {
                return false;
            }
        }
        out += '\0';
        return true;
    }

    bool put_fields(const Node& type, const json& object) {
        return std::ranges::all_of(type.members, [&](const Member& field) {
            if (const auto given = object.find(field.name); given != object.end()) {
                return put(*field.type, *given);
            }
            return field.fallback && put(*field.type, parse_json(*field.fallback));
        });
    }

    bool put_branch(const Node& type, const json& value) {
        const size_t start = out.size();
        for (size_t i = 0; i < type.members.size(); ++i) {
            out.resize(start);
            put_signed(out, static_cast<int64_t>(i));
            if (put(*type.members[i].type, value)) {
                return true;
            }
        }
        return false;
    }

    int steps_left_ = 1000;
};

}  // namespace

ParsedSchema::ParsedSchema(const Schema& schema) {
    Parser parser(nodes_);
    for (const Schema::Reference& reference : schema.references) {
        parser.parse(parse_json(reference.text), "");
    }
    root_ = &parser.parse(parse_json(schema.text), "");
}

const Node* entry_of(const Node& array) {
    const Node* entry = array.kind == Kind::Array ? array.element : nullptr;
    const bool fits = entry != nullptr && entry->kind == Kind::Record &&
                      entry->members.size() == 2 && entry->members[0].name == "key" &&
                      entry->members[1].name == "value";
    return fits ? entry : nullptr;
}

bool is_struct_of_branches(const Node& choice, const Type& type) {
    const auto is_value = [](const Member& branch) { return branch.type->kind != Kind::Null; };
    return choice.kind == Kind::Union && type.is(TypeId::Struct) &&
           std::ranges::count_if(choice.members, is_value) > 1 &&
           std::ranges::any_of(match_members(choice, type.fields()),
                               [](int place) { return place >= 0; });
}

std::vector<int> match_members(const Node& node, std::span<const Field> fields) {
    std::map<std::string, int> unfilled;
    for (size_t i = 0; i < fields.size(); ++i) {
        unfilled.emplace(field_name(fields[i].name), static_cast<int>(i));
    }
    std::vector<int> places(node.members.size(), -1);
    for (const bool is_exact : {true, false}) {
        for (size_t i = 0; i < places.size(); ++i) {
            const std::string name = field_name(node.members[i].name);
            const auto found = unfilled.find(is_exact ? name : to_upper(name));
            if (places[i] < 0 && found != unfilled.end()) {
                places[i] = found->second;
                unfilled.erase(found);
            }
        }
    }
    return places;
}

std::string field_name(std::string_view column) {
    std::string name(column);
    std::ranges::replace_if(name, [](char c) { return c == '.' || c == '-'; }, '_');
    return name;
}

std::optional<std::string> encoded_default(const Member& member) {
    DefaultEncoder encoder;
    if (!member.fallback || !encoder.put(*member.type, parse_json(*member.fallback))) {
        return std::nullopt;
    }
    return std::move(encoder.out);
}

}  // namespace weir::avro
