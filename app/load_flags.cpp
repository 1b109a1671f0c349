#include "app/load_flags.h"

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/text.h"
#include "core/value_text.h"
#include "parser/parser.h"

namespace weir {
namespace {

using cli::load::DateOrder;
using cli::load::Epoch;
using cli::load::FileFormat;
using cli::load::Options;
using Text = const std::string&;

template <typename T>
T one_of(Text given, std::initializer_list<std::pair<std::string_view, T>> choices) {
    std::vector<std::string> words;
    for (const auto& [word, choice] : choices) {
        if (equals_ignoring_case(word, given)) {
            return choice;
        }
        words.push_back(concat('\'', word, '\''));
    }
    throw Error(concat("takes one of ", join(words, ", "), ", not ", given));
}

int32_t number_up_to(Text given, int32_t highest) {
    const int64_t number = parse_integer(given).value_or(0);
    if (number < 1 || number > highest) {
        throw Error(concat("takes a number from 1 to ", highest, ", not ", given));
    }
    return static_cast<int32_t>(number);
}

void set_format(Options& options, Text given) {
    options.format = one_of<FileFormat>(given, {{"csv", FileFormat::Csv},
                                                {"tsv", FileFormat::Tsv},
                                                {"json", FileFormat::Json},
                                                {"jsonl", FileFormat::Json}});
}

void set_delimiter(Options& options, Text given) {
    if (given == "\\t" || equals_ignoring_case(given, "tab")) {
        options.delimiter = '\t';
    } else if (given.size() == 1 && given != "\"" && given != "\n") {
        options.delimiter = given.front();
    } else {
        throw Error("takes one ASCII character or the word tab, not " + given);
    }
}

void set_columns(Options& options, Text given) {
    for (const std::string_view name : split(given, ',')) {
        options.columns.emplace_back(trim(name));
    }
}

void set_decimal_mark(Options& options, Text given) {
    options.decimal_mark =
        one_of<char>(given, {{"point", '.'}, {"comma", ','}, {".", '.'}, {",", ','}});
}

void set_date_order(Options& options, Text given) {
    options.date_order = one_of<DateOrder>(
        given, {{"dmy", DateOrder::Dmy}, {"mdy", DateOrder::Mdy}, {"ymd", DateOrder::Ymd}});
}

void set_epoch(Options& options, Text given) {
    options.epoch = one_of<Epoch>(given, {{"millis", Epoch::Millis},
                                          {"seconds", Epoch::Seconds},
                                          {"days", Epoch::Days},
                                          {"excel", Epoch::Excel}});
}

void set_type(Options& options, Text given) {
    const size_t equals = given.rfind('=');
    const std::string refusal =
        "takes COLUMN=TYPE, with a type that is not nested, and not " + given;
    ast::TypeName name;
    try {
        name = parse_type(equals == std::string::npos ? "" : given.substr(equals + 1));
    } catch (const SqlError&) {
        throw Error(refusal);
    }
    if (name.id == TypeId::Null || Type(name.id).is_nested()) {
        throw Error(refusal);
    }
    options.types[given.substr(0, equals)] =
        name.id == TypeId::Decimal ? Type::decimal(name.precision, name.scale) : name.id;
}

}  // namespace

std::span<const LoadFlag> load_flags() {
    constexpr const char* file = "The file";
    constexpr const char* values = "Its values";
    constexpr const char* rows = "What does not fit";
    constexpr const char* stream = "A stream that does not exist yet";
    static constexpr LoadFlag flags[] = {
        {file, "--format", "NAME", "csv, tsv or json", set_format},
        {file, "--encoding", "NAME", "Any that iconv knows",
         [](Options& options, Text given) { options.encoding = given; }},
        {file, "--delimiter", "CHARACTER", "Between fields", set_delimiter},
        {file, "--no-quotes", "", "Quotes are ordinary text",
         [](Options& options, Text) { options.no_quotes = true; }},
        {file, "--header-line", "NUMBER", "Where the header is, from 1",
         [](Options& options, Text given) { options.header_line = number_up_to(given, 1000); }},
        {file, "--no-header", "", "The first line is a row",
         [](Options& options, Text) { options.no_header = true; }},
        {file, "--columns", "A,B,C", "Names, in place of the header's", set_columns},
        {values, "--decimal-mark", "MARK", "point or comma", set_decimal_mark},
        {values, "--date-order", "ORDER", "dmy, mdy or ymd", set_date_order},
        {values, "--base-year", "YEAR", "The earliest that two digits stand for",
         [](Options& options, Text given) { options.base_year = number_up_to(given, 9900); }},
        {values, "--epoch", "UNIT",
         "What a time given as a number counts: millis, seconds, days or excel", set_epoch},
        {values, "--time-zone", "NAME", "Of timestamps with no offset, in place of UTC",
         [](Options& options, Text given) { options.time_zone = given; }},
        {values, "--null", "TEXT", "Stands for NULL, also in a STRING",
         [](Options& options, Text given) { options.nulls.push_back(given); }},
        {rows, "--skip-bad-rows", "", "Load the good rows, and report the others",
         [](Options& options, Text) { options.skip_bad_rows = true; }},
        {rows, "--ignore-unknown-columns", "", "Leave out what the source has no column for",
         [](Options& options, Text) { options.ignore_unknown_columns = true; }},
        {stream, "--type", "COLUMN=TYPE", "In place of the inferred one", set_type},
        {stream, "--timestamp", "COLUMN", "Holds the event time",
         [](Options& options, Text given) { options.timestamp = given; }},
        {stream, "--topic", "NAME", "In place of the stream's name",
         [](Options& options, Text given) { options.topic = given; }},
        {stream, "--partitions", "NUMBER", "In place of 1",
         [](Options& options, Text given) { options.partitions = number_up_to(given, INT32_MAX); }},
    };
    return flags;
}

}  // namespace weir
