#include "server/insert_values.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "formats/format.h"
#include "planner/deletion.h"
#include "runtime/expression.h"

namespace weir {
namespace {

Value evaluate(const plan::Expr& expr, const Settings& settings, Arena& arena) {
    return Expression(expr, settings).evaluate(nullptr, arena).copy_to(arena);
}

std::vector<Value> evaluate(const std::vector<plan::Expr>& columns, const Settings& settings,
                            Arena& arena) {
    std::vector<Value> row;
    row.reserve(columns.size());
    for (const plan::Expr& column : columns) {
        row.push_back(evaluate(column, settings, arena));
    }
    return row;
}

std::optional<BytesView> encode(Encoder& encoder, Row columns, Bytes& out) {
    out.clear();
    return encoder.encode(columns, out) ? std::optional<BytesView>(out) : std::nullopt;
}

}  // namespace

RecordEncoder::RecordEncoder(const plan::Topic& topic)
    : key_encoder_(make_encoder(topic.key)), value_encoder_(make_encoder(topic.value)) {}

std::optional<BytesView> RecordEncoder::key(Row columns) {
    if (columns.size() == 1 && columns.front().is_null()) {
        return std::nullopt;
    }
    return encode(*key_encoder_, columns, key_);
}

std::optional<BytesView> RecordEncoder::value(Row columns) {
    return encode(*value_encoder_, columns, value_);
}

InsertedRecord make_record(const ast::InsertValues& statement, const PlanContext& context) {
    const Insertion insertion = plan_insertion(statement, context);
    InsertedRecord record{.topic = insertion.topic.name};
    try {
        Arena arena;
        RecordEncoder encoder(insertion.topic);
        record.key = encoder.key(evaluate(insertion.key, context.settings, arena));
        record.value = encoder.value(evaluate(insertion.value, context.settings, arena));
        if (insertion.timestamp) {
            const Value time = evaluate(*insertion.timestamp, context.settings, arena);
            record.timestamp = time.is_null() ? std::nullopt : std::optional(time.as_int());
        }
    } catch (const DataError& error) {
        throw SqlError(statement.target.span, concat("the row cannot be inserted into ",
                                                     statement.target.text, ": ", error.what()));
    }
    if (insertion.is_table && !record.key) {
        throw SqlError(statement.target.span, concat("a row of the table ", statement.target.text,
                                                     " needs a primary key that is not NULL."));
    }
    return record;
}

std::vector<InsertedRecord> make_tombstones(const ast::DeleteRows& statement,
                                            const PlanContext& context) {
    const Deletion deletion = plan_deletion(statement, context);
    std::vector<InsertedRecord> records;
    std::set<Bytes> seen;
    try {
        Arena arena;
        RecordEncoder encoder(deletion.topic);
        for (const std::vector<plan::Expr>& columns : deletion.keys) {
            const std::vector<Value> values = evaluate(columns, context.settings, arena);
            const std::optional<BytesView> key = encoder.key(values);
            if (!key || std::ranges::any_of(values, &Value::is_null)) {
                throw DataError("no key is equal to NULL.");
            }
            if (seen.emplace(*key).second) {
                records.push_back({.topic = deletion.topic.name, .key = Bytes(*key)});
            }
        }
    } catch (const DataError& error) {
        throw SqlError(statement.where->span, concat("nothing is deleted from ",
                                                     statement.target.text, ": ", error.what()));
    }
    return records;
}

}  // namespace weir
