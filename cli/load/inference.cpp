#include "cli/load/inference.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.h"

namespace weir::cli::load {
namespace {

/// What other systems' decimals hold. A longer number is an id.
constexpr size_t widest_decimal = 38;

class Inference {
public:
    Inference(const Survey& survey, const Notes& note) : survey_(&survey), note_(&note) {}

    /// `path` names it in notes.
    Type type_of(const Profile& profile, const std::string& path) const {
        const size_t present = profile.scalars + profile.arrays + profile.objects;
        if (present == profile.scalars) {
            return present == 0 ? TypeId::String : scalar_type(profile, path);
        }
        if (profile.arrays == present) {
            return Type::array(profile.element.empty() ? TypeId::String
                                                       : type_of(profile.element.front(), path));
        }
        if (profile.objects != present) {
            (*note_)(
                concat(path, " is a STRING that holds JSON, since its values differ in shape."));
            return TypeId::String;
        }
        if (profile.fields.empty() || profile.is_crowded) {
            return Type::map(TypeId::String, TypeId::String);
        }
        std::vector<Field> fields;
        fields.reserve(profile.fields.size());
        for (const Profile& field : profile.fields) {
            fields.push_back({field.name, type_of(field, concat(path, "->", field.name))});
        }
        return Type::structure(std::move(fields));
    }

private:
    Type scalar_type(const Profile& profile, const std::string& path) const {
        const size_t count = profile.scalars;
        // JSON has numbers and booleans, so its writer meant a string.
        const bool may_be_bare = profile.json_strings < count;
        const NumberTally& numbers =
            profile.numbers[survey_->notation(profile).decimal_mark == ',' ? 1 : 0];
        if (may_be_bare && numbers.count > 0 && numbers.count + profile.non_finite == count) {
            return profile.code.line == 0 ? number_type(numbers, profile.non_finite > 0)
                                          : string_for(profile.code, path, "BIGINT or DOUBLE");
        }
        // F alone may be a sex, and NO a country.
        if (may_be_bare && profile.trues + profile.falses == count &&
            (profile.has_plain_boolean || (profile.trues > 0 && profile.falses > 0))) {
            return TypeId::Boolean;
        }
        if (profile.dates == count) {
            return profile.has_timestamp ? TypeId::Timestamp : TypeId::Date;
        }
        if (profile.times == count) {
            return TypeId::Time;
        }
        if (may_be_bare && 2 * numbers.count >= count && numbers.other.line > 0) {
            return string_for(numbers.other, path, "BIGINT or DOUBLE");
        }
        if (2 * profile.dates >= count && profile.not_a_date.line > 0) {
            return string_for(profile.not_a_date, path,
                              profile.has_timestamp ? "TIMESTAMP" : "DATE");
        }
        return TypeId::String;
    }

    static Type number_type(const NumberTally& numbers, bool has_non_finite) {
        const bool is_whole = numbers.fraction_digits == 0;
        if (numbers.has_exponent || has_non_finite || (!is_whole && !numbers.exceeds_double)) {
            return TypeId::Double;
        }
        if (is_whole && !numbers.exceeds_bigint) {
            return TypeId::Bigint;
        }
        if (numbers.whole_digits + numbers.fraction_digits > widest_decimal) {
            return TypeId::String;
        }
        return Type::decimal(widest_decimal, static_cast<int>(numbers.fraction_digits));
    }

    Type string_for(const Witness& witness, const std::string& path, std::string_view other) const {
        const bool is_column = path.find("->") == std::string::npos;
        (*note_)(
            concat(path, " is a STRING, since line ", witness.line, " has ", witness.text, '.',
                   is_column ? concat(" To change that, add --type ", path, '=', other, '.') : ""));
        return TypeId::String;
    }

    const Survey* survey_;
    const Notes* note_;
};

}  // namespace

std::vector<Field> infer_columns(const Survey& survey, const Options& options, const Notes& note) {
    if (survey.rows().is_crowded) {
        throw Error("the rows have too many different names to make a column of each.");
    }
    std::map<std::string, Type> given;
    for (const auto& [name, type] : options.types) {
        given[column_name(name)] = type;
    }
    std::vector<Field> columns;
    for (const Profile& column : survey.rows().fields) {
        if (const auto chosen = given.extract(column.name)) {
            columns.push_back({column.name, chosen.mapped()});
        } else if (column.name != row_time) {
            columns.push_back({column.name, Inference(survey, note).type_of(column, column.name)});
        }
    }
    if (columns.empty()) {
        throw Error("it has no columns to make a stream of.");
    }
    for (const auto& [name, type] : given) {
        note(concat("it has no column ", name, " for --type."));
    }
    return columns;
}

std::string sql_type(const Type& type) {
    if (type.is(TypeId::Array)) {
        return concat("ARRAY<", sql_type(type.element()), '>');
    }
    if (!type.is(TypeId::Struct)) {
        return type.to_string();
    }
    std::vector<std::string> fields;
    fields.reserve(type.fields().size());
    for (const Field& field : type.fields()) {
        fields.push_back(concat(sql_name(field.name), ' ', sql_type(field.type)));
    }
    return concat("STRUCT<", join(fields, ", "), '>');
}

}  // namespace weir::cli::load
