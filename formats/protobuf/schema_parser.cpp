// The only file that uses libprotobuf. Its parser reads the text. Its DescriptorPool does not
// resolve the names, because that refuses schemas which registries take: options whose definitions
// are not imported, and proto3 fields that differ only in case or underscores, like A_B and AB.

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/unknown_field_set.h>

#include "core/base64.h"
#include "core/decimal.h"
#include "core/error.h"
#include "core/text.h"
#include "core/value_text.h"
#include "formats/protobuf/schema.h"

namespace weir::protobuf {
namespace {

namespace pb = google::protobuf;
using pb::io::Tokenizer;

/// The library's parser recurses for each brace, with no limit of its own.
constexpr int deepest_braces = 100;
/// Confluent's `field_meta` option, and the field of it that maps parameters to their values.
constexpr int field_meta_number = 1088;
constexpr int params_number = 2;

class FirstError final : public pb::io::ErrorCollector {
public:
    void AddError(int line, int column, const std::string& message) override {
        if (text.empty()) {
            text = concat("line ", line + 1, ":", column + 1, ": ", message);
        }
    }

    std::string text;
};

struct Tokens {
    explicit Tokens(std::string_view text)
        : input(text.data(), static_cast<int>(text.size())), tokenizer(&input, &error) {}

    FirstError error;
    pb::io::ArrayInputStream input;
    Tokenizer tokenizer;
};

bool is_too_deep(std::string_view text) {
    Tokens tokens(text);
    int depth = 0;
    while (depth <= deepest_braces && tokens.tokenizer.Next()) {
        const std::string& token = tokens.tokenizer.current().text;
        depth = std::max(0, depth + (token == "{" ? 1 : 0) - (token == "}" ? 1 : 0));
    }
    return depth > deepest_braces;
}

/// `title` names the file in a message.
pb::FileDescriptorProto parse_file(std::string_view text, std::string_view title) {
    // It would warn on the standard error of a file that does not state its syntax.
    const pb::LogSilencer silence;
    pb::FileDescriptorProto file;
    if (const auto bytes = base64::decode(trim(text)); bytes && file.ParseFromString(*bytes)) {
        return file;
    }
    if (is_too_deep(text)) {
        throw Error(concat(title, " is nested more than ", deepest_braces, " deep."));
    }
    file.Clear();
    Tokens tokens(text);
    pb::compiler::Parser parser;
    parser.RecordErrorsTo(&tokens.error);
    if (!parser.Parse(&tokens.tokenizer, &file) || !tokens.error.text.empty()) {
        throw Error(concat(title, " is not valid: ", tokens.error.text));
    }
    return file;
}

using Parameters = std::map<std::string, std::string>;

/// Takes each `{ key: "scale", value: "2" }` from an option's text.
void add_parameters(std::string_view option, Parameters& parameters) {
    Tokens tokens(option);
    Parameters entry;
    std::string member;
    for (bool more = true; more;) {
        more = tokens.tokenizer.Next();
        const Tokenizer::Token& token = tokens.tokenizer.current();
        if (token.type == Tokenizer::TYPE_IDENTIFIER) {
            member = token.text;
        } else if (token.type == Tokenizer::TYPE_STRING) {
            Tokenizer::ParseStringAppend(token.text, &entry[member]);
        } else if (!more || token.text == "}") {
            parameters.emplace(entry["key"], entry["value"]);
            entry.clear();
        }
    }
}

std::vector<std::string> strings_at(const pb::UnknownFieldSet& fields, int number) {
    std::vector<std::string> strings;
    for (int i = 0; i < fields.field_count(); ++i) {
        const pb::UnknownField& field = fields.field(i);
        if (field.number() == number && field.type() == pb::UnknownField::TYPE_LENGTH_DELIMITED) {
            strings.push_back(field.length_delimited());
        }
    }
    return strings;
}

std::vector<std::string> strings_at(const std::string& message, int number) {
    pb::UnknownFieldSet fields;
    return fields.ParseFromString(message) ? strings_at(fields, number)
                                           : std::vector<std::string>();
}

Parameters parameters_of(const pb::FieldOptions& options) {
    Parameters parameters;
    for (const pb::UninterpretedOption& option : options.uninterpreted_option()) {
        if (option.name_size() > 0 && option.name(0).name_part().ends_with("field_meta")) {
            add_parameters(option.aggregate_value(), parameters);
        }
    }
    for (const std::string& meta : strings_at(options.unknown_fields(), field_meta_number)) {
        for (const std::string& entry : strings_at(meta, params_number)) {
            parameters.emplace(join(strings_at(entry, 1), ""), join(strings_at(entry, 2), ""));
        }
    }
    return parameters;
}

void read_precision(const pb::FieldOptions& options, MessageField& field) {
    Parameters parameters = parameters_of(options);
    const int64_t precision = parse_integer(parameters["precision"]).value_or(field.precision);
    const int64_t scale = parse_integer(parameters["scale"]).value_or(field.scale);
    if (precision < 1 || precision > decimal::max_digits || scale < 0 || scale > precision) {
        throw Error(concat("The Protobuf field ", field.name, " has the precision ", precision,
                           " and the scale ", scale, ", which no DECIMAL has."));
    }
    field.precision = static_cast<int>(precision);
    field.scale = static_cast<int>(scale);
}

bool asks_for_packing(const pb::FieldOptions& options, bool is_proto3) {
    for (const pb::UninterpretedOption& option : options.uninterpreted_option()) {
        if (option.name_size() == 1 && option.name(0).name_part() == "packed") {
            return option.identifier_value() == "true";
        }
    }
    return options.has_packed() ? options.packed() : is_proto3;
}

/// The types and names of the fields, such as "int64 seconds, int32 nanos".
std::string layout_of(const Message& message) {
    std::vector<std::string> fields;
    fields.reserve(message.fields.size());
    for (const MessageField& field : message.fields) {
        fields.push_back(concat(field.type_text(), " ", field.name));
    }
    return join(fields, ", ");
}

/// A schema may bring its own copy of a well-known message, so the fields must be right too.
Meaning well_known_meaning(const Message& message) {
    struct Known {
        std::string_view name;
        std::string_view layout;
        Meaning meaning;
    };
    constexpr Known known[] = {
        {"google.protobuf.Timestamp", "int64 seconds, int32 nanos", Meaning::Timestamp},
        {"google.type.Date", "int32 year, int32 month, int32 day", Meaning::Date},
        {"google.type.TimeOfDay", "int32 hours, int32 minutes, int32 seconds, int32 nanos",
         Meaning::Time},
        {"confluent.type.Decimal", "bytes value, uint32 precision, int32 scale", Meaning::Decimal},
    };
    for (const auto& [name, layout, meaning] : known) {
        if (message.full_name == name && layout_of(message) == layout) {
            return meaning;
        }
    }
    const bool is_wrapper = message.full_name.starts_with("google.protobuf.") &&
                            message.full_name.ends_with("Value") && message.fields.size() == 1 &&
                            message.fields[0].message == nullptr && !message.fields[0].is_repeated;
    return is_wrapper ? Meaning::Wrapper : Meaning::Struct;
}

/// As for Confluent's converter, this is the mark of a map, whether or not `map<>` made it.
bool looks_like_entry(const Message& message) {
    const std::vector<MessageField>& fields = message.fields;
    return message.full_name.ends_with("Entry") && message.oneofs.empty() && fields.size() == 2 &&
           fields[0].name == "key" && fields[1].name == "value" && !fields[0].is_repeated &&
           (fields[0].message == nullptr || fields[0].message->meaning == Meaning::Wrapper) &&
           type_of_key(message) != TypeId::Bytes;
}

std::string qualified(const std::string& scope, const std::string& name) {
    return scope.empty() ? name : concat(scope, ".", name);
}

}  // namespace

class SchemaParser {
public:
    explicit SchemaParser(Schema& schema) : schema_(schema) {}

    void parse(std::string_view text, const std::map<std::string, std::string>& imports) {
        schema_.top_level_ = add_file(text, "The Protobuf schema");
        // Files are added while the loop runs.
        for (size_t next = 0; next < files_.size();) {
            for (const std::string& name : files_[next++].dependency()) {
                const auto given = imports.find(name);
                const std::string_view file =
                    given == imports.end() ? builtin_file(name) : given->second;
                if (file.empty()) {
                    missing_.push_back(name);
                } else if (added_.insert(file).second) {
                    add_file(file, concat("The Protobuf import ", name));
                }
            }
        }
        for (const Declared& declared : declared_) {
            add_fields(declared);
            declared.message->meaning = well_known_meaning(*declared.message);
        }
        for (const auto& [message, source, is_proto3] : declared_) {
            if (looks_like_entry(*message)) {
                message->meaning = Meaning::MapEntry;
            }
            for (int i = 0; i < source->field_size(); ++i) {
                MessageField& field = message->fields[static_cast<size_t>(i)];
                if (field.message != nullptr && field.message->meaning == Meaning::Decimal) {
                    read_precision(source->field(i).options(), field);
                }
            }
        }
    }

private:
    struct Declared {
        Message* message;
        const pb::DescriptorProto* source;
        bool is_proto3;
    };

    struct Named {
        const Message* message = nullptr;
        const Enum* enumeration = nullptr;
    };

    std::vector<const Message*> add_file(std::string_view text, std::string_view title) {
        const pb::FileDescriptorProto& file = files_.emplace_back(parse_file(text, title));
        return declare(file.package(), file.message_type(), file.enum_type(),
                       file.syntax() == "proto3");
    }

    std::vector<const Message*> declare(const std::string& scope,
                                        const pb::RepeatedPtrField<pb::DescriptorProto>& messages,
                                        const pb::RepeatedPtrField<pb::EnumDescriptorProto>& enums,
                                        bool is_proto3) {
        for (const pb::EnumDescriptorProto& source : enums) {
            Enum& enumeration = schema_.enums_.emplace_back();
            enumeration.name = source.name();
            for (const pb::EnumValueDescriptorProto& value : source.value()) {
                enumeration.symbols.push_back({value.name(), value.number()});
            }
            names_.emplace(qualified(scope, source.name()), Named{.enumeration = &enumeration});
        }
        std::vector<const Message*> list;
        for (const pb::DescriptorProto& source : messages) {
            Message& message = schema_.messages_.emplace_back();
            message.full_name = qualified(scope, source.name());
            names_.emplace(message.full_name, Named{.message = &message});
            declared_.push_back({&message, &source, is_proto3});
            message.nested =
                declare(message.full_name, source.nested_type(), source.enum_type(), is_proto3);
            list.push_back(&message);
        }
        return list;
    }

    void add_fields(const Declared& declared) {
        Message& message = *declared.message;
        std::set<int> numbers;
        std::map<int, int> oneofs;
        for (const pb::FieldDescriptorProto& source : declared.source->field()) {
            if (source.number() < 1 || std::cmp_greater(source.number(), largest_field_number) ||
                !numbers.insert(source.number()).second) {
                throw Error(concat("The Protobuf field ", message.full_name, ".", source.name(),
                                   " cannot have the number ", source.number(), "."));
            }
            MessageField& field = message.fields.emplace_back();
            field.name = source.name();
            field.number = static_cast<uint32_t>(source.number());
            field.kind = static_cast<Kind>(source.type());
            if (source.has_type_name() || field.kind == Kind::Message ||
                field.kind == Kind::Group || field.kind == Kind::Enum) {
                resolve(message.full_name, source.type_name(), field);
            }
            field.is_repeated = source.label() == pb::FieldDescriptorProto::LABEL_REPEATED;
            field.is_required = source.label() == pb::FieldDescriptorProto::LABEL_REQUIRED;
            field.is_packed = field.is_repeated && field.message == nullptr &&
                              field.wire() != Wire::Sized &&
                              asks_for_packing(source.options(), declared.is_proto3);
            field.has_presence = field.message != nullptr || source.has_oneof_index() ||
                                 source.proto3_optional() ||
                                 (!declared.is_proto3 && !declared.source->options().map_entry());
            // In proto3, `optional` makes a oneof of one field.
            const int oneof = source.oneof_index();
            if (source.has_oneof_index() && !source.proto3_optional() && !field.is_repeated &&
                oneof >= 0 && oneof < declared.source->oneof_decl_size()) {
                const auto [place, is_new] = oneofs.emplace(oneof, message.oneofs.size());
                if (is_new) {
                    const std::string& name = declared.source->oneof_decl(oneof).name();
                    message.oneofs.push_back(concat(name, "_", place->second));
                }
                field.oneof = place->second;
            }
        }
    }

    /// Looks in the message, and then in each scope around it.
    void resolve(const std::string& message, const std::string& name, MessageField& field) const {
        const bool is_absolute = name.starts_with('.');
        std::string scope = is_absolute ? "" : message;
        auto found = names_.find(qualified(scope, name.substr(is_absolute ? 1 : 0)));
        while (found == names_.end() && !scope.empty()) {
            const size_t dot = scope.rfind('.');
            scope.resize(dot == std::string::npos ? 0 : dot);
            found = names_.find(qualified(scope, name));
        }
        if (found == names_.end()) {
            throw Error(concat("The Protobuf field ", message, ".", field.name, " has the type ",
                               name, ", which is not defined.",
                               missing_.empty() ? "" : " The schema has no reference for ",
                               join(missing_, " or "), missing_.empty() ? "" : "."));
        }
        field.message = found->second.message;
        field.enumeration = found->second.enumeration;
        if (field.enumeration != nullptr) {
            field.kind = Kind::Enum;
        } else if (field.kind != Kind::Group) {
            field.kind = Kind::Message;
        }
    }

    Schema& schema_;
    std::deque<pb::FileDescriptorProto> files_;
    std::set<std::string_view> added_;
    /// Imports with no text. They do no harm unless a type is in one.
    std::vector<std::string> missing_;
    std::vector<Declared> declared_;
    std::map<std::string, Named> names_;
};

Schema::Schema(std::string_view text, const std::map<std::string, std::string>& imports) {
    SchemaParser(*this).parse(text, imports);
}

}  // namespace weir::protobuf
