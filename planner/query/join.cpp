#include "planner/query/join.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/text.h"
#include "formats/schema_format.h"
#include "planner/query/from.h"
#include "planner/query/generated_names.h"
#include "planner/query/window.h"

namespace weir::planning {
namespace {

/// One input of a join, and its half of the condition.
struct Side {
    Relation relation;
    /// Over the relation's row.
    plan::Expr key;
    std::string spelling;
    bool is_column = false;
    Span span;

    bool is_keyed() const { return relation.is_keyed_by({spelling}); }
};

struct Sides {
    Side left;
    Side right;
};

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

std::vector<RelationColumn> joined_columns(const Relation& left, const Relation& right) {
    std::vector<RelationColumn> columns = left.columns;
    columns.insert(columns.end(), right.columns.begin(), right.columns.end());
    return columns;
}

std::string source_of(const Side& side, const std::vector<RelationColumn>& columns) {
    std::set<std::string> sources;
    for_each_column(
        side.key, [&](const plan::Expr& column) { sources.insert(columns[column.index].source); });
    if (sources.size() != 1) {
        throw SqlError(side.span,
                       "each side of a join's condition must read columns of exactly one source.");
    }
    return *sources.begin();
}

Sides bind_sides(Relation left, Relation right, const ast::Join& join, const BindContext& context) {
    const auto* equality = join.condition->as<ast::Binary>();
    if (equality != nullptr && equality->op == ast::BinaryOp::And) {
        throw SqlError(join.condition->span,
                       "a join takes one condition. Join on one, and put the others in WHERE.");
    }
    if (equality == nullptr || equality->op != ast::BinaryOp::Equal) {
        throw SqlError(join.condition->span,
                       "a join's condition must be an equality, such as ON a.id = b.id.");
    }
    const std::vector<RelationColumn> columns = joined_columns(left, right);
    RowScope scope(columns);
    const auto bind = [&](const ast::Expr& expr) {
        return Side{.key = bind_expression(expr, scope, context),
                    .spelling = scope.spell(expr),
                    .is_column = expr.as<ast::Column>() != nullptr,
                    .span = expr.span};
    };
    Sides sides{bind(*equality->left), bind(*equality->right)};

    const std::string& joined = right.sources.front();
    const bool first_is_right = source_of(sides.left, columns) == joined;
    if (first_is_right == (source_of(sides.right, columns) == joined)) {
        throw SqlError(join.condition->span,
                       concat("one side of this condition must read ", joined,
                              ", and the other a source that stands before it."));
    }
    if (first_is_right) {
        std::swap(sides.left, sides.right);
    }
    if (sides.left.key.type != sides.right.key.type) {
        throw SqlError(
            join.condition->span,
            concat("the sides of a join must have one type, but ", sides.left.spelling, " is ",
                   sides.left.key.type.to_string(), " and ", sides.right.spelling, " is ",
                   sides.right.key.type.to_string(), ". CAST one of them."));
    }
    check_key_type(sides.left.key.type, sides.left.spelling, sides.left.span);
    for_each_column(sides.right.key,
                    [&](plan::Expr& column) { column.index -= left.columns.size(); });
    sides.left.relation = std::move(left);
    sides.right.relation = std::move(right);
    return sides;
}

void check_kinds(const Sides& sides, const ast::Join& join) {
    const Relation& left = sides.left.relation;
    const Relation& right = sides.right.relation;
    if (!right.is_table()) {
        if (left.is_table()) {
            throw SqlError(join.span,
                           concat("a table cannot be joined to a stream. Put the stream ",
                                  right.sources.front(), " first."));
        }
        if (!join.within) {
            throw SqlError(join.span,
                           "a join of two streams needs a window, such as WITHIN 1 HOUR "
                           "GRACE PERIOD 10 MINUTES.");
        }
        return;
    }
    if (join.within) {
        throw SqlError(join.within->span, "WITHIN is only for a join of two streams.");
    }
    if (!left.is_table() && join.kind != ast::JoinKind::Inner && join.kind != ast::JoinKind::Left) {
        throw SqlError(join.span, "a stream joins a table only with INNER JOIN or LEFT JOIN.");
    }
    if (right.key.size() > 1) {
        throw SqlError(sides.right.span,
                       concat("a join must be on the whole primary key of ", right.sources.front(),
                              ", which has several columns. Key the table by one STRUCT instead."));
    }
    if (!sides.right.is_keyed()) {
        throw SqlError(sides.right.span, concat("a join to a table must be on its primary key, ",
                                                right.key.front().names.front(), "."));
    }
}

/// A schema's id is part of a key's bytes, so equal keys can be in different partitions.
bool may_be_scattered(const Relation& relation) {
    return relation.partitions > 1 && find_schema_format(relation.key_format.name) != nullptr;
}

bool same_partitioner(const FormatSpec& left, const FormatSpec& right) {
    return find_schema_format(left.name) == nullptr && left.name == right.name &&
           left.unwrapped == right.unwrapped && left.options == right.options;
}

void check_windows(const Sides& sides, const ast::Join& join) {
    const Relation& left = sides.left.relation;
    const Relation& right = sides.right.relation;
    if (left.window.kind != right.window.kind || left.window.size != right.window.size ||
        left.window.time_zone != right.window.time_zone) {
        throw SqlError(join.span,
                       concat("both sides of a join must have the same window, but ",
                              left.sources.front(), " has ", describe(left.window), " and ",
                              right.sources.front(), " has ", describe(right.window), "."));
    }
    // Keys with a schema are moved on both sides, with their windows.
    const bool has_one_format = same_partitioner(left.key_format, right.key_format) ||
                                (find_schema_format(left.key_format.name) != nullptr &&
                                 left.key_format.name == right.key_format.name);
    if (left.window.kind != plan::WindowKind::None &&
        !(sides.left.is_keyed() && sides.right.is_keyed() && has_one_format)) {
        throw SqlError(join.condition->span,
                       "windowed sources cannot be repartitioned, so they can be joined only on "
                       "their keys, in one key format.");
    }
}

/// Gives the side its key, and leaves `side.key` a column of its row.
void rekey(Side& side) {
    Relation& relation = side.relation;
    if (side.key.kind != plan::Expr::Kind::Column) {
        relation.append({.type = side.key.type}, side.key);
        side.key = make_column(relation.columns.size() - 1, side.key.type, side.spelling);
    }
    plan::Shape shape = relation.step.shape;
    shape.key = {side.key.type};
    relation.add(plan::Rekey{.key = {side.key}}, std::move(shape));
}

/// Brings equal keys to the same task, and moves no side that it can leave where it is.
void copartition(Sides& sides, const ast::Join& join, const std::string& name) {
    Relation& left = sides.left.relation;
    Relation& right = sides.right.relation;
    if (left.partitions != right.partitions) {
        throw SqlError(
            join.span,
            concat("both sides of a join must have the same number of partitions, but ",
                   left.sources.front(), " has ", left.partitions, " and ", right.sources.front(),
                   " has ", right.partitions, ". Copy one of them WITH (PARTITIONS=",
                   std::max(left.partitions, right.partitions), "), and join the copy."));
    }
    const bool right_is_keyed = sides.right.is_keyed();
    const bool left_is_keyed = sides.left.is_keyed();
    if (!left_is_keyed) {
        rekey(sides.left);
    }
    if (!left_is_keyed || may_be_scattered(left)) {
        left.repartition(name + "-left", right_is_keyed ? right.key_format : left.key_format,
                         left.partitions);
    }
    if (!right_is_keyed) {
        rekey(sides.right);
    }
    const bool is_in_place =
        right_is_keyed &&
        (left.partitions == 1 || same_partitioner(left.key_format, right.key_format));
    if (!is_in_place) {
        right.repartition(name + "-right", left.key_format, left.partitions);
    }
}

/// Puts the join above `left`, which then stands for both.
void combine(Relation& left, Relation right, Action action) {
    plan::Shape shape = left.step.shape;
    left.columns = joined_columns(left, right);
    shape.row.clear();
    for (const RelationColumn& column : left.columns) {
        shape.row.push_back(column.type);
    }
    left.sources.push_back(right.sources.front());
    left.add(std::move(action), std::move(shape));
    left.step.inputs.push_back(std::move(right.step));
}

Relation plan_foreign_key_join(Sides sides, const ast::Join& join, const std::string& name) {
    Relation left = std::move(sides.left.relation);
    Relation& right = sides.right.relation;
    if (left.is_join()) {
        throw SqlError(sides.left.span,
                       concat(sides.left.spelling,
                              " is not the key of the tables joined so far, and only a query's "
                              "first join can be on a foreign key. Split the query in two."));
    }
    if (join.kind != ast::JoinKind::Inner && join.kind != ast::JoinKind::Left) {
        throw SqlError(join.span, "a join on a foreign key must be an INNER JOIN or a LEFT JOIN.");
    }
    if (may_be_scattered(right)) {
        right.repartition(name + "-right", right.key_format, right.partitions);
    }
    const std::vector<Type> left_key = left.step.shape.key;
    const FormatSpec left_format = left.key_format;
    const int32_t left_partitions = left.partitions;

    plan::Shape subscribed = left.step.shape;
    subscribed.key = right.step.shape.key;
    subscribed.row.emplace_back(TypeId::Bytes);
    left.add(plan::ForeignKeySubscribe{name + "-foreign-keys", {std::move(sides.left.key)}},
             std::move(subscribed));
    left.repartition(name + "-subscriptions", right.key_format, right.partitions);

    combine(left, std::move(right), plan::ForeignKeyJoin{kind_of(join), name});
    left.step.shape.key = left_key;
    plan::Shape resolved = left.step.shape;
    left.step.shape.row.emplace_back(TypeId::Bytes);
    left.repartition(name + "-responses", left_format, left_partitions);
    left.add(plan::ForeignKeyResolve{name + "-results"}, std::move(resolved));
    return left;
}

/// In a full join either side may be missing, so no column of theirs stands for the key.
KeyColumn joined_key(const Sides& sides, const ast::Join& join) {
    KeyColumn key;
    if (join.kind == ast::JoinKind::Full) {
        return key;
    }
    if (sides.left.is_keyed()) {
        key = sides.left.relation.key.front();
    }
    for (const Side* side : {&sides.left, &sides.right}) {
        if (!key.is(side->spelling)) {
            (side->is_column ? key.names : key.equals).push_back(side->spelling);
        }
    }
    return key;
}

Action join_action(const Sides& sides, const ast::Join& join, const std::string& name) {
    if (join.within) {
        const ast::Within& within = *join.within;
        plan::StreamJoin action{.kind = kind_of(join),
                                .store = name,
                                .before = checked_millis(within.before),
                                .after = checked_millis(within.after)};
        if (within.grace) {
            action.grace = checked_millis(*within.grace);
        }
        return action;
    }
    if (sides.left.relation.is_table()) {
        return plan::TableJoin{kind_of(join), name};
    }
    return plan::LookupJoin{kind_of(join), table_store(sides.right.relation.name)};
}

}  // namespace

Relation plan_join(Relation left, Relation right, const ast::Join& join, bool is_last,
                   const QueryContext& context) {
    Sides sides = bind_sides(std::move(left), std::move(right), join, context.bind);
    check_kinds(sides, join);
    check_windows(sides, join);
    const std::string name = "join-" + sides.right.relation.name;
    if (sides.left.relation.is_table() && !sides.left.is_keyed()) {
        return plan_foreign_key_join(std::move(sides), join, name);
    }

    KeyColumn key = joined_key(sides, join);
    copartition(sides, join, name);
    Action action = join_action(sides, join, name);
    Relation joined = std::move(sides.left.relation);
    for_each_column(sides.right.key,
                    [&](plan::Expr& column) { column.index += joined.columns.size(); });
    combine(joined, std::move(sides.right.relation), std::move(action));

    if (key.names.empty() && is_last) {
        const Type type = sides.left.key.type;
        plan::Expr value =
            make_call("COALESCE", {std::move(sides.left.key), std::move(sides.right.key)},
                      join.span, context.bind.settings);
        joined.append({.kind = RelationColumn::Kind::JoinKey,
                       .name = GeneratedNames(joined.columns).like("ROWKEY"),
                       .type = type},
                      make_cast(std::move(value), type, join.span));
        key.names = {spell(joined.columns.back())};
    }
    joined.key = {std::move(key)};
    joined.key_origin = "join key";
    return joined;
}

}  // namespace weir::planning
