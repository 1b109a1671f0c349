#include "planner/statement/source_schemas.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "formats/schema_format.h"
#include "formats/settings.h"

namespace weir::planning {
namespace {

Type with_upper_case_names(const Type& type) {
    if (type.is(TypeId::Array)) {
        return Type::array(with_upper_case_names(type.element()));
    }
    if (type.is(TypeId::Map)) {
        return Type::map(type.key(), with_upper_case_names(type.element()));
    }
    if (!type.is(TypeId::Struct)) {
        return type;
    }
    std::vector<Field> fields;
    for (const Field& field : type.fields()) {
        std::string name = to_upper(field.name);
        if (std::ranges::count(fields, name, &Field::name) != 0) {
            throw Error(concat("two fields are ", name,
                               " in upper case. Names keep their case with a SCHEMA_ID"));
        }
        fields.push_back({std::move(name), with_upper_case_names(field.type)});
    }
    return Type::structure(std::move(fields));
}

std::string spelt(std::span<const Field> fields) {
    std::vector<std::string> texts;
    texts.reserve(fields.size());
    for (const Field& field : fields) {
        texts.push_back(concat(quote_name(field.name), ' ', field.type.to_string()));
    }
    return concat('[', join(texts, ", "), ']');
}

std::string subject_of(const FormatSpec& format, const std::string& topic) {
    return concat(topic, format.is_key ? "-key" : "-value");
}

/// The key or the value of one topic.
class Side {
public:
    Side(FormatSpec& spec, const std::string& topic, const PlanContext& context, Span span)
        : spec_(spec),
          format_(*find_schema_format(spec.name)),
          subject_(subject_of(spec, topic)),
          context_(context),
          span_(span) {}

    Side(FormatSpec& spec, const std::string& topic, const PlanContext& context,
         const WithClause& with)
        : Side(spec, topic, context, {}) {
        for (const std::string& name : {std::string("KAFKA_TOPIC"), std::string("FORMAT"),
                                        property("FORMAT"), property("SCHEMA_ID")}) {
            span_ = with.has(name) || name == "KAFKA_TOPIC" ? with.span(name) : span_;
        }
    }

    bool is_pinned() const { return spec_.options.contains("SCHEMA_ID"); }

    std::vector<Field> infer(bool is_bare) {
        const auto found = is_pinned() ? pinned() : latest();
        if (!found) {
            refuse(concat("the Schema Registry has no subject ", subject_, " to infer the ", word(),
                          " columns from. Register a schema there, or declare the columns",
                          spec_.is_key ? ", or say KEY_FORMAT='NONE' for no key." : "."));
        }
        const Type type = type_of(*found, !is_pinned());
        spec_.unwrapped = format_.traits().unwraps && (spec_.is_key || is_bare);
        if (spec_.unwrapped) {
            return {{spec_.is_key ? "ROWKEY" : "ROWVAL", type}};
        }
        if (fields_of(*found, type).empty()) {
            refuse(concat(name_of(*found), " has no field that SQL has a type for."));
        }
        return {type.fields().begin(), type.fields().end()};
    }

    /// A source that only declares how to read a topic leaves its subject alone.
    void settle_source() {
        if (is_pinned()) {
            const RegisteredSchema found = pinned();
            publish(*found.schema);
            // A schema can be read, though a field of a type that SQL lacks forbids writing it.
            use(found);
        } else if (const auto found = latest()) {
            if (found->schema->type == format_.schema_type() && misfit(*found).empty()) {
                use(*found);
            }
        } else {
            register_columns();
        }
    }

    void settle_sink() {
        if (!is_pinned()) {
            register_columns();
            return;
        }
        const RegisteredSchema found = pinned();
        check_columns(found);
        use(found);
        check_writable();
        publish(*found.schema);
    }

    void settle_writer() {
        if (spec_.schema_id == 0) {
            register_columns();
        } else if (is_pinned()) {
            check_writable();
        }
    }

private:
    std::string_view word() const { return spec_.is_key ? "key" : "value"; }
    std::string property(std::string_view name) const {
        return concat(to_upper(word()), '_', name);
    }

    [[noreturn]] void refuse(const std::string& message) const { throw SqlError(span_, message); }

    /// Gives an error the statement's place.
    template <typename Work>
    auto located(const std::string& preface, const Work& work) const -> decltype(work()) {
        try {
            return work();
        } catch (const Unavailable&) {
            throw;
        } catch (const Error& error) {
            const std::string_view cause = error.what();
            refuse(concat(preface, cause, cause.ends_with('.') ? "" : "."));
        }
    }

    SchemaLookup& registry() const {
        if (context_.schemas == nullptr) {
            refuse(concat("the ", spec_.name, " format needs a Schema Registry. Set ",
                          setting::registry_url.info().name, " in the server's configuration."));
        }
        return *context_.schemas;
    }

    std::optional<RegisteredSchema> latest() const {
        SchemaLookup& schemas = registry();
        return located("", [&] { return schemas.latest(subject_); });
    }

    RegisteredSchema pinned() const {
        SchemaLookup& schemas = registry();
        const int32_t id = std::stoi(spec_.options.at("SCHEMA_ID"));
        auto found = located("", [&] { return schemas.with_id(id); });
        if (!found) {
            refuse(concat("the Schema Registry has no schema with the id ", id, "."));
        }
        return std::move(*found);
    }

    int32_t publish(const Schema& schema) const {
        SchemaLookup& schemas = registry();
        return located("Could not register schema for topic: ",
                       [&] { return schemas.publish(subject_, schema); });
    }

    void register_columns() {
        spec_.schema = nullptr;
        spec_.schema_id = publish(located("", [&] { return format_.schema_of(spec_); }));
    }

    void use(const RegisteredSchema& found) {
        spec_.schema_id = found.id;
        spec_.schema = found.schema;
    }

    std::string name_of(const RegisteredSchema& found) const {
        return is_pinned() ? concat("schema ", found.id) : "the latest schema of " + subject_;
    }

    Type type_of(const RegisteredSchema& found, bool is_upper_case) const {
        if (found.schema->type != format_.schema_type()) {
            refuse(concat(name_of(found), " is of the type ", found.schema->type, ", and the ",
                          word(), " format is ", spec_.name, "."));
        }
        return located(concat("cannot use ", name_of(found), ": "), [&] {
            const Type type = format_.type_of(
                *found.schema,
                {.name = spec_.name, .is_key = spec_.is_key, .options = spec_.options});
            return is_upper_case ? with_upper_case_names(type) : type;
        });
    }

    std::span<const Field> fields_of(const RegisteredSchema& found, const Type& type) const {
        if (!type.is(TypeId::Struct)) {
            refuse(concat(name_of(found), " is a bare ", type.to_string(), ", with no fields.",
                          spec_.is_key ? "" : " For one column, say WRAP_SINGLE_VALUE=false."));
        }
        return type.fields();
    }

    /// The schema may have more fields, after the columns.
    void check_columns(const RegisteredSchema& found) const {
        const Type type = type_of(found, false);
        const std::vector<Field> bare = {{spec_.columns.front().name, type}};
        const std::span<const Field> fields = spec_.unwrapped ? bare : fields_of(found, type);
        std::vector<Field> differing;
        for (size_t i = 0; i < spec_.columns.size(); ++i) {
            if (i >= fields.size() || fields[i] != spec_.columns[i]) {
                differing.push_back(spec_.columns[i]);
            }
        }
        if (!differing.empty()) {
            refuse(concat("The following ", word(),
                          " columns are changed, missing or reordered: ", spelt(differing),
                          ". Schema from schema registry is ", spelt(fields), "."));
        }
    }

    /// Why the columns cannot be written in the schema, or nothing.
    std::string misfit(const RegisteredSchema& found) const {
        try {
            format_.body_encoder(*found.schema, spec_);
            return {};
        } catch (const Error& error) {
            return error.what();
        }
    }

    void check_writable() const {
        if (const std::string cause = misfit({spec_.schema_id, spec_.schema}); !cause.empty()) {
            refuse(concat("the ", word(), " cannot be written in schema ", spec_.schema_id, ": ",
                          cause, cause.ends_with('.') ? "" : "."));
        }
    }

    FormatSpec& spec_;
    const SchemaFormat& format_;
    std::string subject_;
    const PlanContext& context_;
    Span span_;
};

template <typename Place>
void for_each_side(plan::Topic& topic, const Place& place, const PlanContext& context,
                   void (Side::*settle)()) {
    for (FormatSpec* format : {&topic.key, &topic.value}) {
        if (!format->columns.empty() && find_schema_format(format->name) != nullptr) {
            (Side(*format, topic.name, context, place).*settle)();
        }
    }
}

}  // namespace

std::vector<Field> infer_columns(FormatSpec& format, const std::string& topic,
                                 const WithClause& with, const PlanContext& context) {
    if (find_schema_format(format.name) == nullptr) {
        return {};
    }
    return Side(format, topic, context, with).infer(!with.flag("WRAP_SINGLE_VALUE").value_or(true));
}

void settle_source_schemas(plan::Topic& topic, const WithClause& with, const PlanContext& context) {
    for_each_side(topic, with, context, &Side::settle_source);
}

void settle_sink_schemas(plan::Topic& topic, const WithClause& with, const PlanContext& context) {
    if (topic.key.columns.empty() && with.has("KEY_SCHEMA_ID")) {
        throw SqlError(with.span("KEY_SCHEMA_ID"), "the result has no key to write in a schema.");
    }
    for_each_side(topic, with, context, &Side::settle_sink);
}

void register_missing_schemas(plan::Topic& topic, Span span, const PlanContext& context) {
    for_each_side(topic, span, context, &Side::settle_writer);
}

void forget_schema(FormatSpec& format) {
    format.options.erase("SCHEMA_ID");
    format.schema_id = 0;
    format.schema = nullptr;
}

std::vector<std::string> subjects_of(const plan::Topic& topic) {
    std::vector<std::string> subjects;
    for (const FormatSpec* format : {&topic.key, &topic.value}) {
        if (find_schema_format(format->name) != nullptr) {
            subjects.push_back(subject_of(*format, topic.name));
        }
    }
    return subjects;
}

}  // namespace weir::planning
