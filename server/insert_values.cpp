#include "server/insert_values.h"

#include "core/text.h"
#include "formats/format.h"
#include "runtime/expression.h"

namespace weir {
namespace {

Value evaluate(const plan::Expr& expr, const Settings& settings, Arena& arena) {
    return Expression(expr, settings).evaluate(nullptr, arena).copy_to(arena);
}

std::optional<Bytes> encode(const FormatSpec& format, const std::vector<plan::Expr>& columns,
                            const Settings& settings) {
    Arena arena;
    std::vector<Value> row;
    row.reserve(columns.size());
    for (const plan::Expr& column : columns) {
        row.push_back(evaluate(column, settings, arena));
    }
    if (format.is_key && row.size() == 1 && row.front().is_null()) {
        return std::nullopt;
    }
    Bytes bytes;
    return make_encoder(format)->encode(row, bytes) ? std::optional(std::move(bytes))
                                                    : std::nullopt;
}

}  // namespace

InsertedRecord make_record(const ast::InsertValues& statement, const PlanContext& context) {
    const Insertion insertion = plan_insertion(statement, context);
    InsertedRecord record{.topic = insertion.topic.name};
    try {
        record.key = encode(insertion.topic.key, insertion.key, context.settings);
        record.value = encode(insertion.topic.value, insertion.value, context.settings);
        if (insertion.timestamp) {
            Arena arena;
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

}  // namespace weir
