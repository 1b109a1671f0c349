#include "cli/load/csv_layout.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "cli/load/csv_header.h"
#include "cli/load/csv_records.h"
#include "cli/load/names.h"
#include "cli/load/numbers.h"
#include "core/text.h"

namespace weir::cli::load {
namespace {

constexpr size_t sample_records = 200;
/// On a tie the earlier wins: a comma is the likeliest to be part of the data.
constexpr std::string_view usual_delimiters = "\t;,|";

/// The file as one delimiter cuts it.
struct Reading {
    char delimiter = ',';
    std::vector<SampleRecord> records;
    /// The header's place in `records`.
    size_t header = 0;
    /// How many of the source's columns the header names.
    size_t matches = 0;
    /// The rows as wide as most are, less the others.
    int64_t regularity = 0;
};

/// Delimiters at the end of the line are a spreadsheet's padding, and do not count.
bool is_spaced(std::string_view line, char delimiter) {
    line = line.substr(0, line.find_last_not_of(delimiter) + 1);
    size_t at = line.find(delimiter);
    const bool has_delimiter = at != std::string_view::npos;
    while (at != std::string_view::npos && line[at + 1] == ' ') {
        at = line.find(delimiter, at + 1);
    }
    return has_delimiter && at == std::string_view::npos && !line.starts_with('"');
}

std::vector<SampleRecord> cut(std::string_view sample, char delimiter, size_t from_line,
                              const Options& options) {
    std::string_view rest = sample;
    size_t rest_line = 1;
    CsvRecords input([&] { return std::exchange(sample, {}); }, delimiter, !options.no_quotes);
    input.skip_to(from_line);
    std::vector<SampleRecord> records;
    while (records.size() < sample_records) {
        try {
            if (!input.next()) {
                break;
            }
        } catch (const Error&) {
            // It stays in the running for the header, so that the next row is not taken for that.
            records.push_back({.line = input.line()});
            continue;
        }
        for (; rest_line < input.line(); ++rest_line) {
            rest.remove_prefix(rest.find('\n') + 1);
        }
        const auto fields = input.fields();
        const auto empty = std::ranges::count(fields, std::string_view());
        records.push_back({input.line(),
                           {fields.begin(), fields.end()},
                           fields.size() - static_cast<size_t>(empty),
                           input.follows_gap(),
                           is_spaced(rest.substr(0, rest.find('\n')), delimiter)});
    }
    return records;
}

/// The commonest number of fields, other than one.
size_t usual_width(std::span<const SampleRecord> records) {
    std::map<size_t, size_t> counts;
    std::pair<size_t, size_t> best{0, 1};
    for (const SampleRecord& record : records) {
        if (const size_t width = record.fields.size(); width > 1) {
            best = std::max(best, std::pair(++counts[width], width));
        }
    }
    return best.second;
}

/// A name for each column, and then a row with a number or a date.
bool starts_table(std::span<const SampleRecord> records, size_t columns) {
    return records.size() > 1 && records[0].filled == columns &&
           first_value(records[0].fields) == nullptr && first_value(records[1].fields) != nullptr;
}

/// The first record that does not look like a title.
size_t place_by_shape(std::span<const SampleRecord> records, size_t width) {
    size_t columns = 1;
    for (const SampleRecord& record : records) {
        columns = record.fields.size() == width ? std::max(columns, record.filled) : columns;
    }
    size_t place = 0;
    for (size_t i = 0; i + 1 < records.size(); ++i) {
        const SampleRecord& record = records[i];
        const bool has_lead = !record.fields.empty() && !record.fields.front().empty();
        const bool is_comment = has_lead && record.fields.front().starts_with("# ");
        if (record.filled >= columns && (!is_comment || record.fields.size() == width)) {
            break;
        }
        const bool is_sparse = has_lead && (record.filled == 1 || 2 * record.filled < columns);
        const bool is_title = is_sparse || is_comment ||
                              (has_lead && record.fields.size() < width &&
                               starts_table(records.subspan(i + 1), columns));
        if (records[i + 1].follows_gap || (i == place && is_title)) {
            place = i + 1;
        }
    }
    return place;
}

Reading read_with(std::string_view sample, char delimiter, size_t from_line, const Options& options,
                  std::span<const Field> known) {
    Reading reading{delimiter, cut(sample, delimiter, from_line, options)};
    const std::span<const SampleRecord> records = reading.records;
    const size_t width = usual_width(records);
    const bool is_placed = options.header_line || options.no_header;
    reading.header = is_placed ? 0 : place_by_shape(records, width);
    if (!options.no_header && options.columns.empty()) {
        const ColumnFinder finder(known);
        // Below the header that the shape suggests, a lone name is more likely a value.
        for (size_t i = 0; i < records.size() && (i == 0 || !is_placed); ++i) {
            const auto matches = static_cast<size_t>(std::ranges::count_if(
                records[i].fields,
                [&](const std::string& name) { return finder.find(name).has_value(); }));
            const bool is_credible = matches > 1 || i == reading.header || known.size() == 1 ||
                                     (records[i].fields.size() == 1 && i == 0);
            if (is_credible && matches > reading.matches) {
                std::tie(reading.header, reading.matches) = std::pair(i, matches);
            }
        }
    }
    for (const SampleRecord& record : records.subspan(reading.header)) {
        reading.regularity += width > 1 && record.fields.size() == width ? 1 : -1;
    }
    return reading;
}

/// A delimiter that is not in the header, or that only the last line has, is none.
bool is_plausible(const Reading& reading, const Options& options) {
    if (reading.records.empty()) {
        return false;
    }
    // --columns stands in for a header that lacks names.
    if (options.columns.size() > 1 && options.columns.size() == usual_width(reading.records)) {
        return true;
    }
    const std::vector<std::string>& header = reading.records[reading.header].fields;
    // Nor is the comma of a lone column of 1,5 and 2,5, whose header would pass for a title.
    Number number;
    const bool cuts_number =
        reading.delimiter == ',' && read_number(join(header, ","), ',', number);
    return header.size() > 1 &&
           (reading.header == 0 || reading.matches > 0 || (reading.regularity > 1 && !cuts_number));
}

Reading best_reading(std::string_view sample, size_t from_line, const Options& options,
                     std::span<const Field> known) {
    std::optional<Reading> best;
    for (const char delimiter : usual_delimiters) {
        Reading reading = read_with(sample, delimiter, from_line, options, known);
        if (is_plausible(reading, options) &&
            (!best || std::pair(reading.matches, reading.regularity) >
                          std::pair(best->matches, best->regularity))) {
            best = std::move(reading);
        }
    }
    if (best) {
        return std::move(*best);
    }
    // One column, in which a comma may be a decimal mark. A bad header is refused as it is read.
    Reading single = read_with(sample, '\n', from_line, options, known);
    single.header = single.matches > 0 ? single.header : 0;
    return single;
}

/// Excel's first line "sep=;".
std::optional<char> declared_delimiter(std::string_view sample) {
    sample.remove_prefix(sample.starts_with('"') ? 1 : 0);
    constexpr std::string_view lead = "sep=";
    const std::string_view line = sample.substr(0, sample.find('\n'));
    if (line.size() > lead.size() && equals_ignoring_case(line.substr(0, lead.size()), lead) &&
        line.find_first_not_of("\",; \t", lead.size() + 1) == std::string_view::npos) {
        return line[lead.size()];
    }
    return std::nullopt;
}

void check_header(const Reading& reading, const Options& options) {
    const SampleRecord& header = reading.records[reading.header];
    if (options.header_line && header.line != *options.header_line) {
        throw Error(concat("line ", *options.header_line, ": --header-line names an empty line."));
    }
    if (header.fields.empty()) {
        throw Error(concat("line ", header.line, ": the header has a stray quote. If quotes are ",
                           "ordinary text here, add --no-quotes. If the header is further down, ",
                           "give --header-line."));
    }
    if (options.header_line || reading.matches > 0) {
        return;
    }
    if (const std::string* value = first_value(header.fields)) {
        throw Error(concat("line ", header.line, ": this would be the header, but ",
                           excerpt(*value),
                           " looks like a value. Say where the header is, as in --header-line ",
                           header.line, ", or add --no-header."));
    }
}

std::vector<std::string> default_names(const Reading& reading, std::span<const Field> known) {
    std::vector<std::string> names;
    names.reserve(known.size());
    for (const Field& column : known) {
        names.push_back(column.name);
    }
    while (known.empty() && names.size() < usual_width(reading.records)) {
        names.push_back(concat("COLUMN", names.size() + 1));
    }
    return names;
}

}  // namespace

CsvLayout find_layout(std::string_view sample, const Options& options, std::span<const Field> known,
                      const Notes& note) {
    const std::optional<char> declared = declared_delimiter(sample);
    const size_t from_line = options.header_line.value_or(declared ? 2 : 1);
    std::optional<char> delimiter = options.delimiter ? options.delimiter : declared;
    if (!delimiter && options.format == FileFormat::Tsv) {
        delimiter = '\t';
    }
    Reading reading = delimiter ? read_with(sample, *delimiter, from_line, options, known)
                                : best_reading(sample, from_line, options, known);
    CsvLayout layout{reading.delimiter, from_line, options.columns};
    if (reading.records.empty()) {
        if (options.header_line) {
            throw Error(concat("there is no header on line ", from_line, '.'));
        }
        return layout;
    }
    if (options.no_header) {
        layout.names = options.columns.empty() ? default_names(reading, known) : options.columns;
        return layout;
    }
    if (!options.header_line && reading.matches == 0) {
        reading.header = settle_header(reading.records, reading.header);
    }
    check_header(reading, options);
    const SampleRecord& header = reading.records[reading.header];
    layout.line = header.line;
    if (options.columns.empty()) {
        layout.names = header.fields;
        std::ranges::for_each(layout.names,
                              [](std::string& name) { name = std::string(trim_blanks(name)); });
    }
    while (!layout.names.empty() && layout.names.back().empty()) {
        layout.names.pop_back();
    }
    if (reading.header > 0) {
        note(concat("the header is on line ", header.line,
                    ", and what is above it is left out. --header-line names another."));
    } else if (!options.header_line && reading.matches == 0 && reading.records.size() > 2 &&
               !is_evident_header(reading.records)) {
        note(concat("all columns are text, so line ", header.line,
                    " is taken as the header. If it is a title, add --header-line, and if it is a "
                    "row, --no-header."));
    }
    return layout;
}

}  // namespace weir::cli::load
