#include "rest/insert_statement.h"

#include <simdjson.h>

#include "core/error.h"
#include "core/text.h"
#include "rest/requests.h"

namespace weir::rest {
namespace {

namespace ondemand = simdjson::ondemand;
using Kind = ondemand::json_type;

std::string string_literal(std::string_view text) {
    std::string sql = "'";
    for (const char c : text) {
        sql.append(c == '\'' ? 2 : 1, c);
    }
    return sql + '\'';
}

template <typename Named>
const Named& find_named(std::span<const Named> all, std::string_view key, std::string_view what) {
    for (const std::string& name : {std::string(key), name_in_json(key)}) {
        for (const Named& each : all) {
            if (each.name == name) {
                return each;
            }
        }
    }
    throw Error(concat("There is no ", what, ' ', name_in_json(key), '.'));
}

std::string expression(ondemand::value json, const Type& type, const std::string& column);

/// SQL has no empty ARRAY[] or MAP() whose type it could know.
std::string empty_collection(const Type& type) {
    const auto null_of = [](const Type& of) {
        return concat("CAST(NULL AS ", of.to_string(), ')');
    };
    if (type.is(TypeId::Array)) {
        return concat("FILTER(ARRAY[", null_of(type.element()), "], x => FALSE)");
    }
    return concat("FILTER(MAP('' := ", null_of(type.element()), "), (k, v) => FALSE)");
}

std::string nested(ondemand::value json, const Type& type, const std::string& column) {
    std::vector<std::string> parts;
    if (type.is(TypeId::Array)) {
        for (const ondemand::value item : json.get_array()) {
            parts.push_back(expression(item, type.element(), column));
        }
        return parts.empty() ? empty_collection(type) : concat("ARRAY[", join(parts, ", "), ']');
    }
    if (type.is(TypeId::Map)) {
        for (ondemand::field entry : json.get_object()) {
            const std::string key = string_literal(entry.unescaped_key());
            parts.push_back(concat(key, " := ", expression(entry.value(), type.element(), column)));
        }
        return parts.empty() ? empty_collection(type) : concat("MAP(", join(parts, ", "), ')');
    }
    std::vector<std::string> values(type.fields().size());
    for (ondemand::field entry : json.get_object()) {
        const Field& field = find_named(type.fields(), entry.unescaped_key(), "field");
        values[&field - type.fields().data()] = expression(entry.value(), field.type, column);
    }
    for (const Field& field : type.fields()) {
        const std::string& value = values[parts.size()];
        parts.push_back(concat(
            quote_name(field.name),
            " := ", value.empty() ? concat("CAST(NULL AS ", field.type.to_string(), ')') : value));
    }
    return concat("STRUCT(", join(parts, ", "), ')');
}

/// Has exactly the type, so that the elements of a collection agree. It recurses only as deep as
/// the type does.
std::string expression(ondemand::value json, const Type& type, const std::string& column) {
    const Kind kind = json.type();
    const auto cast = [&](std::string_view sql) {
        return concat("CAST(", sql, " AS ", type.to_string(), ')');
    };
    if (kind == Kind::null) {
        return cast("NULL");
    }
    if (type.is_nested() && kind == (type.is(TypeId::Array) ? Kind::array : Kind::object)) {
        return nested(json, type, column);
    }
    if (kind == Kind::string && type.is(TypeId::String)) {
        return string_literal(json.get_string());
    }
    if (kind == Kind::string && type.is(TypeId::Bytes)) {
        return concat("TO_BYTES(", string_literal(json.get_string()), ", 'base64')");
    }
    const std::string_view token = trim(json.raw_json_token());
    if (kind == Kind::boolean && type.is(TypeId::Boolean)) {
        return std::string(token);
    }
    if (kind == Kind::number && type.is(TypeId::Timestamp)) {
        return concat("FROM_UNIXTIME(", token, ')');
    }
    const bool is_text = kind == Kind::string || (kind == Kind::number && type.is_numeric());
    if (!is_text || type.is_nested() || type.is(TypeId::Boolean)) {
        throw Error(
            concat("A value of column ", column, " is not of type ", type.to_string(), '.'));
    }
    // By way of text, a number that does not fit is refused rather than cut down.
    return cast(string_literal(kind == Kind::string ? json.get_string().value() : token));
}

}  // namespace

std::string name_in_json(std::string_view text) {
    const bool is_quoted = text.size() > 1 && text.front() == text.back() &&
                           (text.front() == '`' || text.front() == '"');
    return is_quoted ? std::string(text.substr(1, text.size() - 2)) : to_upper(text);
}

std::string insert_statement(const SourceDescription& target, std::string_view row) {
    if (!trim(row).starts_with('{') || !is_json(row)) {
        throw Error("A row must be a JSON object on one line.");
    }
    std::vector<Column> columns = target.columns;
    columns.push_back({"ROWTIME", TypeId::Bigint});
    std::vector<std::string> names;
    std::vector<std::string> values;
    const simdjson::padded_string padded(row);
    ondemand::parser parser;
    ondemand::document document = parser.iterate(padded);
    for (ondemand::field entry : document.get_object()) {
        const auto& column = find_named<Column>(columns, entry.unescaped_key(), "column");
        names.push_back(quote_name(column.name));
        values.push_back(expression(entry.value(), column.type, column.name));
    }
    if (names.empty()) {
        names.push_back(quote_name(columns.front().name));
        values.emplace_back("NULL");
    }
    return concat("INSERT INTO ", quote_name(target.name), " (", join(names, ", "), ") VALUES (",
                  join(values, ", "), ");");
}

}  // namespace weir::rest
