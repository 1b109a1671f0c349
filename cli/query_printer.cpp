#include "cli/query_printer.h"

#include <algorithm>
#include <utility>

#include <simdjson.h>

#include "cli/display_text.h"
#include "core/error.h"
#include "core/text.h"
#include "core/value_text.h"
#include "parser/lexer.h"

namespace weir::cli {
namespace {

namespace ondemand = simdjson::ondemand;

/// How many rows of a bounded result size its columns.
constexpr size_t sample_rows = 1000;

bool is_window_bound(const TableColumn& column) {
    return column.is_number &&
           (column.name.ends_with("WINDOWSTART") || column.name.ends_with("WINDOWEND"));
}

/// What most values of a type fit in.
size_t usual_width(std::string_view type) {
    constexpr std::pair<std::string_view, size_t> widths[] = {
        {"BOOLEAN", 5}, {"INTEGER", 11}, {"BIGINT", 13},   {"DOUBLE", 18},
        {"DATE", 10},   {"TIME", 12},    {"TIMESTAMP", 23}};
    constexpr size_t other = 16;
    const auto* found =
        std::ranges::find(widths, type, [](const auto& each) { return each.first; });
    return found == std::end(widths) ? other : found->second;
}

/// Reads "`A` INTEGER KEY, `B` MAP<STRING, DECIMAL(4, 2)>".
std::vector<TableColumn> read_schema(std::string_view schema, bool leave_room) {
    std::vector<TableColumn> columns;
    Lexer lexer(schema);
    for (Token token = lexer.next(); token.kind == TokenKind::QuotedName; token = lexer.next()) {
        TableColumn& column = columns.emplace_back(TableColumn{.name = unquote(token.text)});
        const std::string_view type = lexer.next().text;
        column.is_number =
            type == "INTEGER" || type == "BIGINT" || type == "DOUBLE" || type == "DECIMAL";
        if (leave_room) {
            column.expected_width = usual_width(is_window_bound(column) ? "TIMESTAMP" : type);
        }
        int depth = 0;
        for (token = lexer.next(); token.kind != TokenKind::End && (token.text != "," || depth > 0);
             token = lexer.next()) {
            for (const char c : token.kind == TokenKind::Symbol ? token.text : "") {
                depth += static_cast<int>(c == '<' || c == '(');
                depth -= static_cast<int>(c == '>' || c == ')');
            }
        }
    }
    return columns;
}

/// Numbers and nested values stay as the server wrote them, so no decimal loses a digit.
std::optional<std::string> cell_text(ondemand::value value) {
    const ondemand::json_type type = value.type();
    if (type == ondemand::json_type::null) {
        return std::nullopt;
    }
    return std::string(type == ondemand::json_type::string
                           ? value.get_string().value()
                           : trim(simdjson::to_json_string(value).value()));
}

std::vector<size_t> read_key_columns(ondemand::object& header) {
    std::vector<size_t> columns;
    if (ondemand::array listed; header["keyColumns"].get(listed) == simdjson::SUCCESS) {
        for (auto column : listed) {
            columns.push_back(column.get_uint64().value());
        }
    }
    return columns;
}

}  // namespace

class QueryPrinter::Parser {
public:
    /// The object on a line, which stands among the array's brackets and commas.
    ondemand::object element(std::string_view line) {
        text_ = line.substr(line.find('{'), line.rfind('}') + 1 - line.find('{'));
        text_.reserve(text_.size() + simdjson::SIMDJSON_PADDING);
        document_ = parser_.iterate(text_.data(), text_.size(), text_.capacity());
        return document_.get_object();
    }

private:
    ondemand::parser parser_;
    ondemand::document document_;
    std::string text_;
};

QueryPrinter::QueryPrinter(Console& console, Mode mode, size_t row_limit)
    : console_(&console), mode_(mode), row_limit_(row_limit), parser_(std::make_unique<Parser>()) {}

QueryPrinter::~QueryPrinter() = default;

void QueryPrinter::feed(std::string_view data) {
    for (size_t end = data.find('\n'); end != std::string_view::npos; end = data.find('\n')) {
        partial_line_ += data.substr(0, end);
        data.remove_prefix(end + 1);
        take_line(std::exchange(partial_line_, {}));
    }
    partial_line_ += data;
    if (mode_ != Mode::Bounded || row_count_ >= sample_rows) {
        flush();
    }
}

void QueryPrinter::refresh() {
    if (live_table_) {
        live_table_->refresh();
    }
}

void QueryPrinter::take_line(std::string_view line) {
    if (is_full()) {
        return;
    }
    const bool is_element = line.find('{') != std::string_view::npos;
    if (mode_ == Mode::Lines && !line.starts_with(R"({"@type":)")) {
        lines_ += printable(line) + '\n';
        row_count_ += line.starts_with("rowtime") ? 1 : 0;
        return;
    }
    if (!is_element) {
        return;
    }
    try {
        ondemand::object element = parser_->element(line);
        if (mode_ == Mode::Lines) {
            error_ = element["message"].get_string().value();
            return;
        }
        for (ondemand::field field : element) {
            const std::string_view kind = field.unescaped_key();
            ondemand::value& value = field.value();
            if (kind == "errorMessage") {
                error_ = value["message"].get_string().value();
            } else if (kind == "finalMessage") {
                final_message_ = value.get_string().value();
            } else if (console_->format() == OutputFormat::Json) {
                lines_ += printable(simdjson::to_json_string(value).value()) + '\n';
                row_count_ += kind == "row" ? 1 : 0;
            } else if (kind == "header") {
                ondemand::object header = value.get_object();
                const std::string_view schema = header["schema"];
                take_header(schema, read_key_columns(header));
            } else if (kind == "row") {
                ondemand::object row = value.get_object();
                TableRow cells;
                for (const ondemand::value cell : row["columns"].get_array()) {
                    cells.push_back(cell_text(cell));
                }
                bool tombstone = false;
                const bool marked = row["tombstone"].get(tombstone) == simdjson::SUCCESS;
                take_row(std::move(cells), marked && tombstone);
            }
        }
    } catch (const simdjson::simdjson_error&) {
        throw Error(concat("The server sent what is not a query's result: ", line.substr(0, 200)));
    }
}

void QueryPrinter::take_header(std::string_view schema, std::vector<size_t> key_columns) {
    columns_ = read_schema(schema, mode_ == Mode::Live);
    if (console_->format() == OutputFormat::Csv) {
        console_->csv_heading(columns_);
    } else if (!key_columns.empty() && std::ranges::max(key_columns) < columns_.size()) {
        live_table_.emplace(*console_, columns_, std::move(key_columns));
    } else {
        drawer_.emplace(columns_, console_->layout());
    }
}

void QueryPrinter::take_row(TableRow row, bool tombstone) {
    for (size_t i = 0; (drawer_ || live_table_) && i < std::min(row.size(), columns_.size()); ++i) {
        if (!row[i] && tombstone && drawer_) {
            row[i] = "<TOMBSTONE>";
        } else if (row[i] && is_window_bound(columns_[i])) {
            if (const std::optional<int64_t> millis = parse_integer(*row[i])) {
                std::string& time = row[i].emplace();
                append_timestamp(time, *millis);
                // A live table cannot wrap, and would cut off the digits that matter.
                time.resize(time.size() - (live_table_ && time.ends_with(".000") ? 4 : 0));
            }
        }
    }
    if (live_table_) {
        live_table_->apply(std::move(row), tombstone);
    } else {
        rows_.push_back(std::move(row));
    }
    ++row_count_;
}

void QueryPrinter::flush() {
    if (drawer_) {
        console_->write(drawer_->draw(rows_));
    } else {
        console_->csv(rows_);
    }
    rows_.clear();
    console_->write(std::exchange(lines_, {}));
}

void QueryPrinter::finish() {
    // A line without its break is the array's end, or else was cut short by a cancel.
    if (trim(partial_line_).ends_with("}]")) {
        take_line(partial_line_);
    }
    flush();
    const bool worth_saying = !final_message_.empty() && final_message_ != "Query Completed";
    if (live_table_) {
        live_table_->finish();
        console_->write(worth_saying ? printable(final_message_) + '\n' : "");
    } else if (drawer_) {
        console_->write(drawer_->close());
        console_->line(
            concat('(', counted(row_count_, "row"), ')', worth_saying ? ' ' + final_message_ : ""));
    }
    if (error_) {
        throw Error(*error_);
    }
}

}  // namespace weir::cli
