#include "planner/query/join.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "core/value_text.h"
#include "formats/schema_format.h"
#include "planner/query/changes.h"
#include "planner/query/from.h"
#include "planner/query/join_inputs.h"
#include "planner/query/table_join.h"
#include "planner/query/window.h"

namespace weir::planning {
namespace {

constexpr JoinSide left_side = &Equality::left;
constexpr JoinSide right_side = &Equality::right;

plan::JoinKind kind_of(const ast::Join& join) {
    switch (join.kind) {
        case ast::JoinKind::Left:
            return plan::JoinKind::Left;
        case ast::JoinKind::Right:
            return plan::JoinKind::Right;
        case ast::JoinKind::Full:
            return plan::JoinKind::Full;
        case ast::JoinKind::Inner:
            break;
    }
    return plan::JoinKind::Inner;
}

void check_kinds(const Relation& left, const Relation& right, const ast::Join& join) {
    if (left.is_table() && !right.is_table()) {
        throw SqlError(join.span, concat("a table cannot be joined to a stream. Put the stream ",
                                         right.sources.front(), " first."));
    }
    if (right.is_table() && join.within) {
        throw SqlError(join.within->span, "WITHIN is only for a join of two streams.");
    }
    if (!left.is_table() && right.is_table() && join.kind != ast::JoinKind::Inner &&
        join.kind != ast::JoinKind::Left) {
        throw SqlError(join.span, "a stream joins a table only with INNER JOIN or LEFT JOIN.");
    }
}

void check_windows(const JoinInputs& join) {
    const Relation& left = join.left;
    const Relation& right = join.right;
    if (!have_same_window(left, right)) {
        throw SqlError(join.span,
                       concat("both sides of a join must have the same window, but ",
                              left.sources.front(), " has ", describe(left.window), " and ",
                              right.sources.front(), " has ", describe(right.window),
                              ". To join them anyway, compare WINDOWSTART in ON too."));
    }
    // Keys with a schema are moved on both sides, with their windows.
    const bool has_one_format = same_partitioner(left.key_format, right.key_format) ||
                                (find_schema_format(left.key_format.name) != nullptr &&
                                 left.key_format.name == right.key_format.name);
    if (left.window.kind != plan::WindowKind::None &&
        !(join.is_keyed(left_side) && join.is_keyed(right_side) && has_one_format)) {
        throw SqlError(join.span,
                       "a join of windowed sources on one equality must be on their keys, in one "
                       "key format. To join on other columns, compare WINDOWSTART too.");
    }
}

/// As in ksqlDB, a join on the keys alone is one within each window. In any other, the bounds of a
/// stream's window are columns like the rest.
void settle_windows(JoinInputs& join) {
    if (join.follows_ksqldb) {
        check_windows(join);
        return;
    }
    if (have_same_window(join.left, join.right) && join.is_keyed(left_side) &&
        join.is_keyed(right_side) && !join.has_predicate_on_both()) {
        return;
    }
    for (Relation* input : {&join.left, &join.right}) {
        if (!input->is_table() && input->window.kind != plan::WindowKind::None) {
            input->drop_key();
        }
    }
}

/// Drops a stream's rows before an inner join stores or moves them. An outer join needs every row,
/// if only to move its time on.
void filter_early(JoinInputs& join) {
    if (join.kind != plan::JoinKind::Inner) {
        return;
    }
    const size_t left_width = join.left.columns.size();
    const auto apply = [&](const plan::Expr& test) {
        const Reads read = inputs_read(test, left_width);
        if (read == Reads::Left) {
            join.left.add(plan::Filter{test});
            return true;
        }
        if (read == Reads::Right && !join.right.is_table()) {
            join.right.add(plan::Filter{over_right_input(test, left_width)});
            return true;
        }
        return false;
    };
    std::erase_if(join.condition.predicates, apply);
    std::erase_if(join.condition.filters, apply);
}

std::optional<TimeBound> time_bound_of(const JoinInputs& join) {
    std::vector<plan::Expr> conditions = join.condition.predicates;
    for (const Equality& equality : join.condition.equalities) {
        conditions.push_back(equality.test);
    }
    return find_time_bound(conditions, join.roles(), join.left.columns.size());
}

/// Whether the step gives a table's rows once each, as EMIT FINAL does.
bool is_final(const plan::Step& step) {
    if (std::holds_alternative<plan::Filter>(step.action) ||
        std::holds_alternative<plan::Project>(step.action)) {
        return is_final(step.inputs.front());
    }
    const auto* aggregate = std::get_if<plan::Aggregate>(&step.action);
    return aggregate != nullptr && aggregate->emit_final;
}

[[noreturn]] void refuse_unbounded(const JoinInputs& join, Purpose purpose) {
    const std::string left = concat(join.left.sources.front(), ".ROWTIME");
    throw SqlError(
        join.span,
        concat("a join of two streams would keep every row for ever. Bound it in time, with WITHIN "
               "1 HOUR or with a condition on ROWTIME or the TIMESTAMP columns, such as ",
               join.right.sources.front(), ".ROWTIME BETWEEN ", left, " AND ", left,
               " + INTERVAL '1' HOUR. Or let its rows expire, with ",
               purpose == Purpose::Persistent ? "" : "CREATE STREAM ... ",
               "WITH (STATE_TTL='7 DAYS')."));
}

void bound_by_within(plan::StreamJoin& action, const ast::Within& within) {
    action.before = checked_millis(within.before);
    action.after = checked_millis(within.after);
    if (within.grace) {
        action.grace = checked_millis(*within.grace);
    }
}

void bound_by_condition(plan::StreamJoin& action, const TimeBound& bound, const JoinInputs& join) {
    const size_t left_width = join.left.columns.size();
    const RelationColumn& right = join.right.columns[bound.right - left_width];
    action.before = bound.before;
    action.after = bound.after;
    action.times = {join.left.column(bound.left), make_column(bound.right, right.type, right.name)};
    action.grace = std::max(disorder_of(join.left.step), disorder_of(join.right.step));
    // A lost match is worse than a kept row, so unless told better it allows what ksqlDB does.
    if (!is_disorder_declared(join.left.step) || !is_disorder_declared(join.right.step)) {
        action.patience = *action.grace + millis_per_day;
    }
}

plan::StreamJoin stream_join_action(const JoinInputs& join, const ast::Join& written,
                                    const QueryContext& context) {
    plan::StreamJoin action{.kind = join.kind,
                            .store = join.name,
                            .condition = join.condition.predicate(),
                            .ttl = context.statement.state_ttl,
                            .pads_at_end = context.purpose == Purpose::OneShot};
    if (written.within) {
        bound_by_within(action, *written.within);
        return action;
    }
    const std::optional<TimeBound> bound = time_bound_of(join);
    if (bound) {
        bound_by_condition(action, *bound, join);
    } else if (action.ttl) {
        action.is_on_clock = true;
        action.before = action.after = *action.ttl - 1;
        action.grace = 0;
    } else if (action.pads_at_end) {
        action.before = action.after = plan::StreamJoin::forever;
    } else {
        refuse_unbounded(join, context.purpose);
    }
    if (action.pads_at_end) {
        // The input ends, so no row need be given up on before.
        action.grace = plan::StreamJoin::forever;
        action.patience.reset();
    }
    return action;
}

Relation plan_stream_join(JoinInputs join, const ast::Join& written, const QueryContext& context) {
    join.follows_ksqldb = join.follows_ksqldb && written.within;
    if (join.covers_key(left_side) || join.covers_key(right_side)) {
        join.narrow_to_key(join.covers_key(left_side) ? left_side : right_side);
    }
    settle_windows(join);
    join.recheck_padded_key();
    filter_early(join);
    join.rekey(left_side);
    join.rekey(right_side);
    plan::StreamJoin action = stream_join_action(join, written, context);
    join.copartition();
    return join.combine_on_key(std::move(action), context.bind);
}

Relation plan_lookup_join(JoinInputs join, std::string store, const BindContext& context) {
    const auto is_windowed = [](const Relation& input) {
        return input.window.kind != plan::WindowKind::None;
    };
    const bool covers_key =
        join.covers_key(right_side) && (is_windowed(join.left) || !is_windowed(join.right));
    if (covers_key) {
        join.narrow_to_key(right_side);
    }
    // On its key alone, a windowed table would give the row of every window that it ever had.
    if (is_windowed(join.left) || (join.follows_ksqldb && join.covers_key(right_side))) {
        settle_windows(join);
    }
    const bool is_indexed = !covers_key || is_windowed(join.left) != is_windowed(join.right);
    join.follows_ksqldb = join.follows_ksqldb && !is_indexed;
    join.recheck_padded_key();
    filter_early(join);
    join.rekey(left_side);
    if (is_indexed) {
        join.index(right_side);
    }
    join.copartition();
    return join.combine_on_key(
        plan::LookupJoin{join.kind, std::move(store), join.condition.predicate(), is_indexed},
        context);
}

}  // namespace

Relation plan_join(Relation left, Relation right, const ast::Join& join, const ast::Query& query,
                   const QueryContext& context) {
    JoinCondition condition = bind_join_condition(left, right, join, query, context.bind);
    const std::string label = right.name;
    const bool follows_ksqldb = condition.is_lone_equality;
    JoinInputs inputs{.left = std::move(left),
                      .right = std::move(right),
                      .condition = std::move(condition),
                      .kind = kind_of(join),
                      .name = "join-" + label,
                      .follows_ksqldb = follows_ksqldb,
                      .is_last = &join == &query.joins.back(),
                      .span = join.span};
    if (!inputs.left.is_table() && is_final(inputs.right.step) && time_bound_of(inputs)) {
        // A window's result comes after the rows of its time, which must wait for it.
        make_stream(inputs.right,
                    {.deletion = decltype(plan::ToStream::deletion)(inputs.right.columns.size())});
    }
    check_kinds(inputs.left, inputs.right, join);
    if (inputs.left.is_table()) {
        return plan_table_join(std::move(inputs), context.bind);
    }
    if (inputs.right.is_table()) {
        return plan_lookup_join(std::move(inputs), table_store(label), context.bind);
    }
    return plan_stream_join(std::move(inputs), join, context);
}

}  // namespace weir::planning
