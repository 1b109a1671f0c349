#include "cli/load/row_converter.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "cli/load/json_reader.h"
#include "cli/load/scalar_converter.h"
#include "core/json_text.h"
#include "core/text.h"

namespace weir::cli::load {
namespace {

void refuse_twins(std::span<const std::string> header, std::span<const Field> columns) {
    const ColumnFinder finder(columns);
    std::vector<std::optional<size_t>> first(columns.size());
    for (size_t i = 0; i < header.size(); ++i) {
        const auto place = header[i].empty() ? std::nullopt : finder.find(header[i]);
        if (!place) {
            continue;
        }
        if (const std::optional<size_t> twin = std::exchange(first[*place], i)) {
            throw Ambiguity(concat("columns ", *twin + 1, " and ", i + 1, ", ",
                                   excerpt(header[*twin]), " and ", excerpt(header[i]),
                                   ", are both ", columns[*place].name,
                                   ". Name every column with --columns."));
        }
    }
}

/// A name too many or too few is harmless. Both at once may be a misspelling.
void compare_columns(const Target& target, std::span<const Field> columns, const Profile& rows,
                     const Options& options, const Notes& note) {
    const ColumnFinder finder(columns);
    std::vector<bool> is_given(columns.size());
    std::vector<std::string> unknown;
    for (const Profile& field : rows.fields) {
        if (const std::optional<size_t> place = finder.find(field.written)) {
            is_given[*place] = true;
        } else {
            unknown.push_back(excerpt(field.written));
        }
    }
    std::vector<std::string> missing;
    for (size_t i = 0; i < target.columns.size(); ++i) {
        if (!is_given[i]) {
            missing.push_back(columns[i].name);
        }
    }
    const bool has_none = missing.size() == target.columns.size();
    if (!unknown.empty() && !missing.empty() && (has_none || !options.ignore_unknown_columns)) {
        throw Ambiguity(concat(target.name, " has no column ", join(unknown, ", "),
                               ", and the file has no ", join(missing, ", "),
                               ". Name a CSV file's columns with --columns, or add ",
                               has_none ? "--no-header." : "--ignore-unknown-columns."));
    }
    for (size_t i = 0; target.is_table && i < target.key_count; ++i) {
        if (!is_given[i]) {
            throw Ambiguity(concat("the file has no ", columns[i].name,
                                   ", which is the primary key of ", target.name, '.'));
        }
    }
    if (!unknown.empty()) {
        note(concat("left out, since ", target.name, " has no such column: ", join(unknown, ", "),
                    '.'));
    }
    if (!missing.empty()) {
        note(concat("NULL in every row, since the file has no such column: ", join(missing, ", "),
                    '.'));
    }
}

}  // namespace

/// Converts one column, field or element, and holds those below it.
class RowConverter::Node {
public:
    struct Context {
        const Survey& survey;
        const Options& options;
        const std::string& timestamp_column;
    };

    /// `path` is empty for the row itself.
    Node(Type type, std::string path, const Profile& profile, const Context& context)
        : type_(std::move(type)),
          path_(std::move(path)),
          options_(&context.options),
          finder_(type_.is(TypeId::Struct) ? type_.fields() : std::span<const Field>()) {
        static const Profile unseen;
        if (!type_.is_nested()) {
            const bool is_event_time = path_ == row_time || path_ == context.timestamp_column;
            scalar_.emplace(type_, context.survey.notation(profile), is_event_time, *options_);
            return;
        }
        if (!type_.is(TypeId::Struct)) {
            children_.emplace_back(type_.element(), path_,
                                   profile.element.empty() ? unseen : profile.element.front(),
                                   context);
            return;
        }
        const std::span<const Field> fields = type_.fields();
        std::vector<const Profile*> profiles(fields.size(), &unseen);
        for (const Profile& field : profile.fields) {
            if (const std::optional<size_t> place = finder_.find(field.written)) {
                profiles[*place] = &field;
            }
        }
        children_.reserve(fields.size());
        for (size_t i = 0; i < fields.size(); ++i) {
            Node& child = children_.emplace_back(
                fields[i].type, concat(path_, path_.empty() ? "" : "->", fields[i].name),
                *profiles[i], context);
            append_json_string(child.lead_, fields[i].name);
            child.lead_ += ':';
        }
    }

    std::optional<size_t> place_of(std::string_view field) const { return finder_.find(field); }
    const std::string& path_of(size_t field) const { return children_[field].path_; }
    /// In the last object that was appended.
    bool has_value(size_t field) const {
        return children_[field].last_visit_ == visits_ && !children_[field].was_null_;
    }

    /// Leaves the object open.
    void append_fields(std::string& out, const Cell& object, Arena& arena) {
        ++visits_;
        out += '{';
        for (size_t i = 0; i < object.count; ++i) {
            const Cell& item = object.first[i];
            const std::optional<size_t> place = places_.place(
                i, item.name, [&](std::string_view name) { return finder_.find(name); });
            if (!place && !path_.empty() && !options_->ignore_unknown_columns) {
                throw Ambiguity(concat("column ", path_, " has no field ", excerpt(item.name),
                                       ". To leave it out, add --ignore-unknown-columns."));
            }
            if (!place) {
                continue;
            }
            Node& child = children_[*place];
            if (std::exchange(child.last_visit_, visits_) == visits_) {
                throw DataError(concat("the row gives ", child.path_, " twice, the second time as ",
                                       excerpt(item.name), '.'));
            }
            out += out.back() == '{' ? "" : ",";
            out += child.lead_;
            child.append(out, item, arena);
            child.was_null_ = out.ends_with(":null");
        }
    }

private:
    void append(std::string& out, const Cell& cell, Arena& arena) {
        const bool is_nested =
            cell.kind == (type_.is(TypeId::Array) ? Cell::Kind::Array : Cell::Kind::Object);
        if (is_null(cell, *options_) ||
            (!scalar_ && !is_nested && is_null_word(trim_blanks(cell.text)))) {
            out += "null";
        } else if (scalar_) {
            try {
                scalar_->append(out, cell, arena);
            } catch (const DataError& error) {
                throw DataError(about(cell, error.what()));
            } catch (const Ambiguity& error) {
                throw Ambiguity(about(cell, error.what()));
            }
        } else if (is_nested) {
            append_nested(out, cell, arena);
        } else if (cell.kind == Cell::Kind::Text) {
            append(out, embedded_json(cell, arena), arena);
        } else {
            throw DataError(about(cell, concat("does not fit ", type_.to_string(), '.')));
        }
    }

    void append_nested(std::string& out, const Cell& cell, Arena& arena) {
        if (type_.is(TypeId::Struct)) {
            append_fields(out, cell, arena);
            out += '}';
            return;
        }
        const bool is_map = type_.is(TypeId::Map);
        out += is_map ? '{' : '[';
        for (const Cell& item : cell.items()) {
            out += &item == cell.first ? "" : ",";
            if (is_map) {
                append_json_string(out, item.name);
                out += ':';
            }
            children_.front().append(out, item, arena);
        }
        out += is_map ? '}' : ']';
    }

    Cell embedded_json(const Cell& cell, Arena& arena) const {
        try {
            return read_json(cell.text, arena);
        } catch (const DataError& error) {
            throw DataError(about(cell, concat("is not JSON: ", error.what(), '.')));
        }
    }

    std::string about(const Cell& cell, std::string_view fault) const {
        return concat(excerpt(cell.text), " in column ", path_, ' ', fault);
    }

    Type type_;
    std::string path_;
    const Options* options_;
    /// Its name as JSON, and a colon.
    std::string lead_;
    std::optional<ScalarConverter> scalar_;
    std::vector<Node> children_;
    ColumnFinder finder_;
    PlaceCache places_;
    /// A field that has its object's count already is given twice.
    size_t visits_ = 0;
    size_t last_visit_ = 0;
    bool was_null_ = false;
};

RowConverter::RowConverter(const Target& target, const Survey& survey,
                           std::span<const std::string> header, const Options& options,
                           const Notes& note)
    : row_time_(target.columns.size()), is_table_(target.is_table) {
    std::vector<Field> columns = target.columns;
    columns.push_back({std::string(row_time), TypeId::Bigint});
    refuse_twins(header, columns);
    if (!survey.rows().fields.empty()) {
        compare_columns(target, columns, survey.rows(), options, note);
    }
    root_ = std::make_unique<Node>(Type::structure(std::move(columns)), "", survey.rows(),
                                   Node::Context{survey, options, target.timestamp_column});
    if (!target.timestamp_column.empty() && target.timestamp_column != row_time) {
        event_time_ = root_->place_of(target.timestamp_column);
    }
}

RowConverter::~RowConverter() = default;

std::string_view RowConverter::convert(const Cell& row) {
    json_.clear();
    arena_.reset();
    root_->append_fields(json_, row, arena_);
    if (event_time_ && !root_->has_value(*event_time_)) {
        // Every query would skip it.
        throw DataError(
            concat("the row has no ", root_->path_of(*event_time_), ", which is its event time."));
    }
    if (is_table_ && !event_time_ && !root_->has_value(row_time_)) {
        // Before every event, so that each finds it in a join. Kafka's clients read 0 as "now".
        json_ += json_.size() == 1 ? R"("ROWTIME":1)" : R"(,"ROWTIME":1)";
    }
    json_ += '}';
    if (json_.size() > longest_row) {
        throw DataError(concat("the row has more than ", longest_row, " bytes."));
    }
    return json_;
}

}  // namespace weir::cli::load
