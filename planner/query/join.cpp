#include "planner/query/join.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "core/value_text.h"
#include "formats/schema_format.h"
#include "planner/query/final_results.h"
#include "planner/query/from.h"
#include "planner/query/join_inputs.h"
#include "planner/query/table_join.h"
#include "planner/query/unbounded_join.h"
#include "planner/query/window.h"
#include "planner/window_grid.h"

namespace weir::planning {
namespace {

plan::JoinKind join_kind_of(const ast::Join& join) {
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
    if (left.is_windowed() &&
        !(join.is_keyed(left_side) && join.is_keyed(right_side) && has_one_format)) {
        throw SqlError(join.span,
                       "a join of windowed sources on one equality must be on their keys, in one "
                       "key format. To join on other columns, compare WINDOWSTART too.");
    }
}

/// As in ksqlDB, a join on the keys alone is one within each window.
bool matches_within_windows(const JoinInputs& join) {
    return join.left.is_windowed() && have_same_window(join.left, join.right) &&
           join.is_keyed(left_side) && join.is_keyed(right_side) && !join.has_predicate_on_both();
}

/// In any other join, the bounds of a stream's window are columns like the rest.
void settle_windows(JoinInputs& join) {
    if (join.follows_ksqldb) {
        check_windows(join);
        return;
    }
    if (matches_within_windows(join)) {
        return;
    }
    for (Relation* input : {&join.left, &join.right}) {
        if (!input->is_table() && input->is_windowed()) {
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

/// A table keeps no time, so its outer join can do without the rows that WHERE drops.
void filter_before_lookup(JoinInputs& join) {
    if (join.kind != plan::JoinKind::Left || !join.right.is_table()) {
        return;
    }
    for (const plan::Expr& test : join.condition.filters) {
        if (inputs_read(test, join.left.columns.size()) == Reads::Left) {
            join.left.add(plan::Filter{test});
        }
    }
}

/// All that must hold for a match, over the join's row.
std::vector<plan::Expr> tests_of(const JoinCondition& condition) {
    std::vector<plan::Expr> tests = condition.predicates;
    tests.reserve(tests.size() + condition.equalities.size());
    for (const Equality& equality : condition.equalities) {
        tests.push_back(equality.test);
    }
    return tests;
}

std::optional<TimeBound> time_bound_of(const JoinInputs& join, const QueryContext& context) {
    std::vector<plan::Expr> tests = tests_of(join.condition);
    const std::vector<TimeRole> roles = join.roles();
    const size_t left_width = join.left.columns.size();
    const std::optional<TimeBound> bound = find_time_bound(tests, roles, left_width);
    if (bound || !context.is_since(PlanRevision::Second)) {
        return bound;
    }
    measure_from_window_start(tests, join.left.step, 0);
    measure_from_window_start(tests, join.right.step, left_width);
    return find_time_bound(tests, roles, left_width);
}

/// Whether the condition compares the time of a left row with anything on the right.
bool compares_left_time(const JoinInputs& join) {
    const std::vector<TimeRole> roles = time_roles(join.left.step);
    return std::ranges::any_of(tests_of(join.condition), [&](const plan::Expr& test) {
        bool reads_time = false;
        for_each_column(test, [&](const plan::Expr& column) {
            reads_time = reads_time ||
                         (column.index < roles.size() && roles[column.index] != TimeRole::None);
        });
        return reads_time && inputs_read(test, roles.size()) == Reads::Both;
    });
}

/// The most that the times of two rows lie apart, if the keys of both have one window of a fixed
/// size.
std::optional<int64_t> shared_window_length(const JoinInputs& join) {
    const plan::Window& window = join.left.window;
    if (window.kind == plan::WindowKind::None || window.kind == plan::WindowKind::Session ||
        !have_same_window(join.left, join.right)) {
        return std::nullopt;
    }
    return window.size + (window.time_zone.empty() ? 0 : WindowGrid::most_stretch);
}

void bound_by_within(plan::StreamJoin& action, const ast::Within& within) {
    action.before = checked_millis(within.before);
    action.after = checked_millis(within.after);
    if (within.grace) {
        action.grace = checked_millis(*within.grace);
    }
}

void allow_for_disorder(plan::StreamJoin& action, const JoinInputs& join,
                        const QueryContext& context) {
    const int64_t grace = std::max(disorder_of(join.left.step), disorder_of(join.right.step));
    action.grace = grace;
    const auto is_known = [&](const plan::Step& input) {
        return is_disorder_declared(input) ||
               (context.is_since(PlanRevision::Second) && is_in_order_of_windows(input));
    };
    // A lost match is worse than a kept row, so unless told better it allows what ksqlDB does.
    if (!is_known(join.left.step) || !is_known(join.right.step)) {
        action.patience = grace + millis_per_day;
    }
}

void bound_by_condition(plan::StreamJoin& action, const TimeBound& bound, const JoinInputs& join) {
    const size_t left_width = join.left.columns.size();
    const RelationColumn& right = join.right.columns[bound.right - left_width];
    action.before = bound.before;
    action.after = bound.after;
    action.times = {join.left.column(bound.left), make_column(bound.right, right.type, right.name)};
    const auto keeps_to_lanes = [roles = join.roles()](const Relation& side, size_t column) {
        return roles[column] != TimeRole::EventTime && is_in_order_of_windows(side.step);
    };
    action.keeps_to_lanes = {keeps_to_lanes(join.left, bound.left),
                             keeps_to_lanes(join.right, bound.right)};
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
    if (const std::optional<TimeBound> bound = time_bound_of(join, context)) {
        bound_by_condition(action, *bound, join);
        allow_for_disorder(action, join, context);
    } else if (action.ttl) {
        action.is_on_clock = true;
        action.before = action.after = *action.ttl - 1;
        action.grace = 0;
    } else if (const auto length = shared_window_length(join); length && !action.pads_at_end) {
        action.before = action.after = *length;
        allow_for_disorder(action, join, context);
    } else {
        action.before = action.after = plan::StreamJoin::forever;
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
    const bool covers_key =
        join.covers_key(right_side) && (join.left.is_windowed() || !join.right.is_windowed());
    if (covers_key) {
        join.narrow_to_key(right_side);
    }
    // On its key alone, a windowed table would give the row of every window that it ever had.
    if (join.left.is_windowed() || (join.follows_ksqldb && join.covers_key(right_side))) {
        settle_windows(join);
    }
    const bool is_indexed = !covers_key || join.left.is_windowed() != join.right.is_windowed();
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

/// A window's result comes after the rows of its time, which must then wait for it. So the final
/// results on the right are joined as a stream, unless the rows only look up what there is already.
void await_final_results(JoinInputs& join, bool follows_results, const ast::Join& written,
                         const ast::Query& query, const QueryContext& context) {
    JoinInputs streams = join;
    stream_final_results(streams.right);
    streams.right.key = join.right.key;
    bool waits = follows_results;
    if (context.is_since(PlanRevision::Second)) {
        streams.condition =
            bind_join_condition(streams.left, streams.right, written, query, context.bind);
        waits = waits || (join.kind == plan::JoinKind::Inner && compares_left_time(streams));
    }
    if (waits || time_bound_of(streams, context)) {
        join = std::move(streams);
    }
}

/// An outer join that nothing bounds never knows that a row has no match. As a table it can pad the
/// row at once, and take that back.
bool joins_as_tables(const JoinInputs& join, const ast::Join& written,
                     const QueryContext& context) {
    if (join.right.is_table() || written.within) {
        return false;
    }
    if (join.left.is_table()) {
        return join.left.is_of_streams;
    }
    return join.kind != plan::JoinKind::Inner && context.takes_updates &&
           context.purpose != Purpose::OneShot && !context.statement.state_ttl &&
           !time_bound_of(join, context) && !matches_within_windows(join);
}

}  // namespace

Relation plan_join(Relation left, Relation right, const ast::Join& join, const ast::Query& query,
                   const QueryContext& context) {
    const bool streams_left =
        (context.wants_stream || !right.is_table()) && gives_final_results(left, context.statement);
    if (streams_left) {
        stream_final_results(left);
    }
    JoinCondition condition = bind_join_condition(left, right, join, query, context.bind);
    const std::string label = right.name;
    const bool follows_ksqldb = condition.is_lone_equality && !streams_left;
    JoinInputs inputs{.left = std::move(left),
                      .right = std::move(right),
                      .condition = std::move(condition),
                      .kind = join_kind_of(join),
                      .name = "join-" + label,
                      .follows_ksqldb = follows_ksqldb,
                      .is_last = &join == &query.joins.back(),
                      .span = join.span};
    if (!inputs.left.is_table() && gives_final_results(inputs.right, context.statement)) {
        const bool follows_results = context.is_since(PlanRevision::Second) &&
                                     comes_of_final_results(inputs.left.step, context.statement);
        await_final_results(inputs, streams_left || follows_results, join, query, context);
    }
    if (joins_as_tables(inputs, join, context)) {
        inputs.follows_ksqldb = false;
        for (Relation* input : {&inputs.left, &inputs.right}) {
            if (!input->is_table()) {
                make_table_of_rows(*input, context.bind);
            }
        }
    }
    check_kinds(inputs.left, inputs.right, join);
    if (inputs.left.is_table()) {
        return plan_table_join(std::move(inputs), context.bind);
    }
    // A window above would miss the time of the rows that are dropped.
    if (context.is_since(PlanRevision::Second) && inputs.condition.filters.empty() &&
        !query.window && !context.is_subquery) {
        inputs.condition.filters =
            plain_filters(inputs.left, inputs.right, join, query, context.bind);
        filter_before_lookup(inputs);
    }
    if (inputs.right.is_table()) {
        return plan_lookup_join(std::move(inputs), table_store(label), context.bind);
    }
    return plan_stream_join(std::move(inputs), join, context);
}

}  // namespace weir::planning
