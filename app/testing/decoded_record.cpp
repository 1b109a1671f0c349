#include "app/testing/decoded_record.h"

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "core/value_order.h"
#include "core/value_text.h"
#include "formats/format.h"
#include "parser/expression_tree.h"
#include "planner/window_grid.h"

namespace weir::testing {
namespace {

int64_t take_bound(std::optional<BytesView>& key) {
    if (!key || key->size() < sizeof(int64_t)) {
        throw DataError("the record's key does not end in a window");
    }
    const uint64_t bound = ByteReader(key->substr(key->size() - sizeof(int64_t))).big_endian();
    key->remove_suffix(sizeof(int64_t));
    return static_cast<int64_t>(bound);
}

Value header_value(const std::optional<Bytes>& bytes, Arena& arena) {
    return bytes ? Value::bytes(arena.copy(*bytes)) : Value();
}

Value header_column(const SourceColumn& column, const StoredRecord& record, Arena& arena) {
    Value last;
    std::vector<Value> all;
    for (const auto& [key, value] : record.headers) {
        const std::vector<Value> fields = {Value::string(key), header_value(value, arena)};
        all.push_back(Value::structure(fields).copy_to(arena));
        last = key == column.header ? fields.back() : last;
    }
    return column.role == ColumnRole::Header ? last : Value::array(all).copy_to(arena);
}

}  // namespace

std::optional<std::vector<Value>> decode_columns(const FormatSpec& format,
                                                 std::optional<BytesView> bytes, Arena& arena,
                                                 WriterSchemas* schemas) {
    if (!bytes) {
        return std::nullopt;
    }
    const BytesView padded = arena.copy(Bytes(*bytes).append(decoder_padding, ' '));
    std::vector<int> targets(format.columns.size());
    std::iota(targets.begin(), targets.end(), 0);
    std::vector<Value> row(targets.size());
    const auto decoder = make_decoder(format, targets, schemas);
    if (!decoder->decode(padded.substr(0, bytes->size()), row.data(), arena)) {
        return std::nullopt;
    }
    for (Value& value : row) {
        value = value.copy_to(arena);
    }
    return row;
}

DecodedRecord decode_record(const Source& source, const StoredRecord& record,
                            WriterSchemas& schemas, Arena& arena) {
    std::vector<Cell> pseudo = {{"ROWTIME", TypeId::Bigint, Value::bigint(record.timestamp)}};
    std::optional<BytesView> key_bytes = record.key;
    if (const plan::Window& window = source.topic.window; window.kind != plan::WindowKind::None) {
        const int64_t start = take_bound(key_bytes);
        const bool is_session = window.kind == plan::WindowKind::Session;
        const int64_t end = is_session ? take_bound(key_bytes) : WindowGrid(window).end_of(start);
        pseudo.push_back({"WINDOWSTART", TypeId::Bigint, Value::bigint(start)});
        pseudo.push_back({"WINDOWEND", TypeId::Bigint, Value::bigint(end)});
    }
    const auto key = decode_columns(source.topic.key, key_bytes, arena, &schemas);
    const auto value = decode_columns(source.topic.value, record.value, arena, &schemas);

    DecodedRecord decoded{.tombstone = !value};
    size_t keys = 0;
    size_t values = 0;
    for (const SourceColumn& column : source.columns) {
        Cell& cell = decoded.cells.emplace_back(Cell{column.name, column.type});
        if (column.role == ColumnRole::Key) {
            cell.value = key ? key->at(keys++) : Value();
        } else if (column.role == ColumnRole::Value) {
            cell.value = value ? value->at(values++) : Value();
        } else {
            cell.value = header_column(column, record, arena);
        }
    }
    decoded.cells.insert(decoded.cells.end(), pseudo.begin(), pseudo.end());
    return decoded;
}

void expect_record(const DecodedRecord& expected, const DecodedRecord& actual) {
    std::vector<std::string> differing;
    for (const Cell& cell : expected.cells) {
        const auto found = std::ranges::find(actual.cells, cell.name, &Cell::name);
        if (found == actual.cells.end() || !equal_values(cell.value, found->value)) {
            differing.push_back(cell.name);
        }
    }
    if (!differing.empty() || expected.tombstone != actual.tombstone) {
        throw Mismatch(
            concat("the record differs", differing.empty() ? "" : " in " + join(differing, ", "),
                   ".\n  expected ", to_string(expected), "\n  found    ", to_string(actual)));
    }
}

std::string to_string(const DecodedRecord& record) {
    std::vector<std::string> cells;
    cells.reserve(record.cells.size());
    for (const Cell& cell : record.cells) {
        const std::string text = value_text(cell.value, cell.type);
        const bool is_string = cell.value.kind() == TypeId::String;
        cells.push_back(concat(cell.name, "=", is_string ? ast::string_to_sql(text) : text));
    }
    return concat(record.tombstone ? "a tombstone (" : "(", join(cells, ", "), ")");
}

}  // namespace weir::testing
