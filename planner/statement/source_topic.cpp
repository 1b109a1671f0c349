#include <algorithm>
#include <array>
#include <cctype>

#include "core/text.h"
#include "core/topic_name.h"
#include "formats/format.h"
#include "planner/statement/source_definition.h"

namespace weir::planning {
namespace {

/// After KEY_ or VALUE_, each is a property that goes to the format, which knows its own.
constexpr std::array<std::string_view, 4> format_options = {
    "DELIMITER", "SCHEMA_ID", "SCHEMA_FULL_NAME", "PROTOBUF_NULLABLE_REPRESENTATION"};

constexpr std::string_view avro_value_name = "VALUE_AVRO_SCHEMA_FULL_NAME";

constexpr int64_t max_partitions = 100'000;

const Format& format_named(const std::string& name, Span span) {
    try {
        return find_format(name);
    } catch (const Error& error) {
        throw SqlError(span, error.what());
    }
}

/// `side` is "KEY" or "VALUE".
std::string format_property(const WithClause& with, std::string_view side) {
    std::string own = concat(side, "_FORMAT");
    if (!with.has("FORMAT")) {
        return own;
    }
    if (with.has(own)) {
        throw SqlError(with.span(own), concat("FORMAT sets both formats, so it cannot stand with ",
                                              own, ". Use KEY_FORMAT and VALUE_FORMAT."));
    }
    return "FORMAT";
}

FormatSpec choose_format(const WithClause& with, std::string_view side,
                         const FormatSpec& inherited) {
    const std::string property = format_property(with, side);
    const std::string name = with.text(property).value_or(inherited.name);
    if (name.empty()) {
        throw SqlError(with.span(property), concat("the WITH clause needs ", property, ", such as ",
                                                   property, "='JSON'."));
    }
    FormatSpec format{.name = std::string(format_named(name, with.span(property)).traits().name)};
    if (format.name == inherited.name) {
        format.options = inherited.options;
        // These describe another topic's schema.
        format.options.erase("SCHEMA_ID");
        format.options.erase("SCHEMA_FULL_NAME");
    }
    for (const std::string_view option : format_options) {
        const std::string given = concat(side, '_', option);
        if (!with.has(given)) {
            continue;
        }
        FormatSpec alone{.name = format.name, .is_key = side == "KEY"};
        alone.options[std::string(option)] = format.options[std::string(option)] =
            option == "SCHEMA_ID" ? concat(with.number(given, 0, INT32_MAX).value_or(0))
                                  : with.text(given).value_or("");
        check_format(alone, with.span(given));
    }
    return format;
}

/// ksqlDB calls the key record of PAGE_VIEWS "PageViewsKey".
std::string avro_key_name(const std::string& source) {
    std::string name = std::isdigit(static_cast<unsigned char>(source.front())) != 0 ? "_" : "";
    std::string words = source;
    std::ranges::replace(words, '-', '_');
    for (const std::string_view word : split(words, '_')) {
        name += word.empty() ? "" : to_upper(word.substr(0, 1)) + to_lower(word.substr(1));
    }
    return concat("io.confluent.ksql.avro_schemas.", name, "Key");
}

bool is_unwrapped(const FormatSpec& value, const WithClause& with, bool wraps) {
    const FormatTraits& traits = find_format(value.name).traits();
    const auto wrap = with.flag("WRAP_SINGLE_VALUE");
    const Span span = with.span("WRAP_SINGLE_VALUE");
    if (wrap && !(*wrap ? traits.wraps : traits.unwraps)) {
        throw SqlError(span, concat("the ", value.name, " format cannot have WRAP_SINGLE_VALUE=",
                                    *wrap ? "TRUE" : "FALSE", "."));
    }
    if (wrap && value.columns.size() != 1) {
        throw SqlError(span, concat("WRAP_SINGLE_VALUE is only for a value of one column, and this "
                                    "one has ",
                                    value.columns.size(), "."));
    }
    return value.columns.size() == 1 && traits.wraps && traits.unwraps && !wrap.value_or(wraps);
}

std::map<std::string, std::string> topic_config(const Source& source, const WithClause& with) {
    const plan::Window& window = source.topic.window;
    std::string policy = "delete";
    if (source.is_table) {
        policy = window.kind == plan::WindowKind::None ? "compact" : "compact,delete";
    }
    policy = to_lower(with.text("CLEANUP_POLICY").value_or(policy));
    if (policy != "delete" && policy != "compact" && policy != "compact,delete") {
        throw SqlError(with.span("CLEANUP_POLICY"),
                       "CLEANUP_POLICY takes 'delete', 'compact' or 'compact,delete'.");
    }
    std::map<std::string, std::string> config = {{"cleanup.policy", policy}};
    if (const auto retention = with.number("RETENTION_MS", -1, INT64_MAX)) {
        config["retention.ms"] = concat(*retention);
    }
    return config;
}

}  // namespace

void check_topic_name(const std::string& name, Span span) {
    if (const std::string fault = topic_name_fault(name); !fault.empty()) {
        throw SqlError(span, fault);
    }
}

std::vector<std::string> common_properties() {
    std::vector<std::string> names = {"KAFKA_TOPIC",  "PARTITIONS",       "REPLICAS",
                                      "RETENTION_MS", "CLEANUP_POLICY",   "FORMAT",
                                      "KEY_FORMAT",   "VALUE_FORMAT",     "WRAP_SINGLE_VALUE",
                                      "TIMESTAMP",    "TIMESTAMP_FORMAT", "WATERMARK_DELAY",
                                      "IDLE_TIMEOUT"};
    names.emplace_back(avro_value_name);
    for (const std::string_view option : format_options) {
        names.push_back(concat("KEY_", option));
        names.push_back(concat("VALUE_", option));
    }
    return names;
}

void check_format(const FormatSpec& format, Span span) {
    try {
        find_format(format.name).validate(format);
    } catch (const Error& error) {
        throw SqlError(span, error.what());
    }
}

void choose_formats(Source& source, const WithClause& with, const InheritedFormats& inherited) {
    FormatSpec& key = source.topic.key = choose_format(with, "KEY", inherited.key);
    FormatSpec& value = source.topic.value = choose_format(with, "VALUE", inherited.value);
    key.is_key = true;
    if (key.name == "AVRO") {
        key.options.try_emplace("SCHEMA_FULL_NAME", avro_key_name(source.name));
    }
    if (const auto name = with.text(avro_value_name)) {
        if (value.name != "AVRO" || with.has("VALUE_SCHEMA_FULL_NAME")) {
            throw SqlError(
                with.span(avro_value_name),
                concat(avro_value_name, " is only for AVRO, in place of VALUE_SCHEMA_FULL_NAME."));
        }
        value.options["SCHEMA_FULL_NAME"] = *name;
        check_format(value, with.span(avro_value_name));
    }
}

void fill_formats(Source& source, const WithClause& with, bool wraps) {
    FormatSpec& key = source.topic.key;
    FormatSpec& value = source.topic.value;
    key.columns = fields_of(source, ColumnRole::Key);
    key.unwrapped = key.columns.size() == 1 && find_format(key.name).traits().unwraps;
    check_format(key, with.span(format_property(with, "KEY")));

    value.columns = fields_of(source, ColumnRole::Value);
    value.unwrapped = is_unwrapped(value, with, wraps);
    check_format(value, with.span(format_property(with, "VALUE")));
}

std::optional<TopicSpec> settle_topic(Source& source, const WithClause& with,
                                      const std::optional<TopicInfo>& model,
                                      const PlanContext& context) {
    const std::string& name = source.topic.name;
    check_topic_name(name, with.span("KAFKA_TOPIC"));
    auto partitions = with.number("PARTITIONS", 1, max_partitions);
    auto replicas = with.number("REPLICAS", -1, INT16_MAX);
    TopicSpec spec{.name = name, .config = topic_config(source, with)};

    if (const auto existing = context.find_topic(name)) {
        if (partitions && *partitions != existing->partitions) {
            throw SqlError(with.span("PARTITIONS"),
                           concat("topic '", name, "' already exists, with PARTITIONS=",
                                  existing->partitions, ". Give that, or leave PARTITIONS out."));
        }
        if (replicas && *replicas > existing->replicas) {
            throw SqlError(with.span("REPLICAS"),
                           concat("topic '", name, "' already exists, with REPLICAS=",
                                  existing->replicas, ". Give that, or leave REPLICAS out."));
        }
        source.topic.partitions = existing->partitions;
        return std::nullopt;
    }
    if (model) {
        partitions = partitions.value_or(model->partitions);
        replicas = replicas.value_or(model->replicas);
    }
    if (!partitions) {
        throw SqlError(
            with.span("KAFKA_TOPIC"),
            concat("topic '", name,
                   "' does not exist. To create it, add PARTITIONS to the WITH clause."));
    }
    source.topic.partitions = spec.partitions = static_cast<int32_t>(*partitions);
    if (replicas && *replicas > 0) {
        spec.replicas = static_cast<int32_t>(*replicas);
    }
    return spec;
}

}  // namespace weir::planning
