#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/error.h"
#include "core/type.h"

// What the user wrote, as plain data. The parser checks the grammar only: whether names exist, and
// whether clauses and properties make sense together, is for the planner to say.
namespace weir::ast {

/// An identifier: in upper case if it was bare, and as written if it was quoted.
struct Name {
    std::string text;
    Span span;
};

// Types

struct TypeField;

struct TypeName {
    /// Null when `custom` names the type.
    TypeId id = TypeId::Null;
    /// A name that is not built in, so one from CREATE TYPE or a mistake.
    std::string custom;
    /// Of a DECIMAL, whose precision is at least 1 and at least its scale.
    int precision = 0;
    int scale = 0;
    /// An array's element, a map's key and value (all unnamed), or a struct's fields.
    std::vector<TypeField> children;
    Span span;
};

struct TypeField {
    Name name;
    TypeName type;
};

// Expressions

struct Expr;
/// Null only where a member says so. Parentheses leave no node.
using ExprPtr = std::shared_ptr<const Expr>;

enum class LiteralKind : uint8_t {
    Null,
    Boolean,
    Integer,  ///< a whole number that fits 32 bits
    Bigint,   ///< any other whole number
    Decimal,  ///< with a point and no exponent, or DECIMAL '1.5'
    Double,   ///< with an exponent
    String,
};

/// A minus sign directly before a number is part of the literal.
struct Literal {
    LiteralKind kind = LiteralKind::Null;
    /// A string's content, a number as written ("-1.50", ".5", "1."), "true", "false" or "null".
    std::string text;
    /// Of an Integer, a Bigint or a Boolean (0 or 1).
    int64_t whole = 0;
    /// Of a Double, and always finite.
    double real = 0;
};

/// `name` or `source.name`. Inside a lambda, a bare name may be one of its parameters.
struct Column {
    std::optional<Name> source;
    Name name;
};

enum class UnaryOp : uint8_t { Plus, Minus, Not };

struct Unary {
    UnaryOp op = UnaryOp::Plus;
    ExprPtr operand;
};

enum class BinaryOp : uint8_t {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Concat,  ///< ||
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    IsDistinctFrom,
    IsNotDistinctFrom,
    And,
    Or,
};

struct Binary {
    BinaryOp op = BinaryOp::Add;
    ExprPtr left;
    ExprPtr right;
};

struct IsNull {
    ExprPtr operand;
    bool negated = false;
};

struct Between {
    ExprPtr operand;
    ExprPtr low;
    ExprPtr high;
    bool negated = false;
};

struct InList {
    ExprPtr operand;
    std::vector<ExprPtr> items;
    bool negated = false;
};

struct Like {
    ExprPtr operand;
    ExprPtr pattern;
    /// One character.
    std::optional<std::string> escape;
    bool negated = false;
};

struct When {
    ExprPtr condition;
    ExprPtr result;
};

struct Case {
    /// Null for a searched CASE. Otherwise each `condition` is a value to compare it with.
    ExprPtr operand;
    std::vector<When> whens;
    /// Null without ELSE.
    ExprPtr otherwise;
};

struct Cast {
    ExprPtr operand;
    TypeName type;
};

struct Call {
    /// Always in upper case.
    Name name;
    /// None for COUNT(*).
    std::vector<ExprPtr> arguments;
    bool star = false;
    bool distinct = false;
};

/// Stands only as an argument of a call.
struct Lambda {
    std::vector<Name> parameters;
    ExprPtr body;
};

/// The first argument of TIMESTAMPADD(HOURS, 1, t) and its five relatives. Anywhere else, DAY and
/// the like are column names.
struct IntervalUnit {
    /// As written, in upper case: "HOUR" or "HOURS".
    std::string name;
    int64_t millis = 0;
};

/// base[index]
struct Subscript {
    ExprPtr base;
    ExprPtr index;
};

/// base->field
struct Dereference {
    ExprPtr base;
    Name field;
};

struct ArrayConstructor {
    std::vector<ExprPtr> items;
};

struct MapEntry {
    ExprPtr key;
    ExprPtr value;
};

struct MapConstructor {
    std::vector<MapEntry> entries;
};

struct StructEntry {
    Name name;
    ExprPtr value;
};

struct StructConstructor {
    std::vector<StructEntry> fields;
};

/// No tree is deeper than this, so code may recurse over one. Long chains of AND and of OR are
/// built as balanced trees, in their written order.
inline constexpr int max_depth = 400;

struct Expr {
    using Node = std::variant<Literal, Column, Unary, Binary, IsNull, Between, InList, Like, Case,
                              Cast, Call, Lambda, IntervalUnit, Subscript, Dereference,
                              ArrayConstructor, MapConstructor, StructConstructor>;

    Node node;
    Span span;

    /// The node, if it is a T.
    template <typename T>
    const T* as() const {
        return std::get_if<T>(&node);
    }
};

// Queries

struct Duration {
    int64_t millis = 0;
    Span span;
};

struct SelectItem {
    enum class Kind : uint8_t {
        Expression,  ///< `expr`, perhaps with an `alias`
        AllColumns,  ///< * or `source`.*
        AllFields,   ///< `expr`->*
    };

    Kind kind = Kind::Expression;
    ExprPtr expr;
    std::optional<Name> alias;
    std::optional<Name> source;
    Span span;
};

struct Relation {
    Name name;
    std::optional<Name> alias;
};

enum class JoinKind : uint8_t { Inner, Left, Right, Full };

/// WITHIN size, or WITHIN (before, after).
struct Within {
    Duration before;
    Duration after;
    std::optional<Duration> grace;
    Span span;
};

struct Join {
    JoinKind kind = JoinKind::Inner;
    Relation right;
    std::optional<Within> within;
    ExprPtr condition;
    Span span;
};

enum class WindowKind : uint8_t { Tumbling, Hopping, Session };

struct Window {
    WindowKind kind = WindowKind::Tumbling;
    /// A session's gap.
    Duration size;
    /// Of a hopping window.
    std::optional<Duration> advance;
    std::optional<Duration> retention;
    std::optional<Duration> grace;
    Span span;
};

enum class Emit : uint8_t { Unspecified, Changes, Final };

struct Query {
    std::vector<SelectItem> select;
    Relation from;
    std::vector<Join> joins;
    std::optional<Window> window;
    /// Null without the clause.
    ExprPtr where;
    std::vector<ExprPtr> group_by;
    std::vector<ExprPtr> partition_by;
    /// Null without the clause.
    ExprPtr having;
    Emit emit = Emit::Unspecified;
    Span emit_span;
    std::optional<int64_t> limit;
    Span limit_span;
    Span span;
};

// Statements

enum class SourceKind : uint8_t { Stream, Table };

/// One entry of a WITH clause. No name stands twice in a clause.
struct Property {
    /// In upper case, but for a connector's quoted names.
    Name name;
    Literal value;
    Span value_span;
};

enum class ColumnRole : uint8_t { Value, Key, PrimaryKey, Headers, Header };

struct ColumnDefinition {
    Name name;
    TypeName type;
    ColumnRole role = ColumnRole::Value;
    /// Of HEADER('key').
    std::string header_key;
    Span span;
};

/// CREATE STREAM or CREATE TABLE over a topic.
struct CreateSource {
    SourceKind kind = SourceKind::Stream;
    Name name;
    bool or_replace = false;
    bool if_not_exists = false;
    /// CREATE SOURCE STREAM or CREATE SOURCE TABLE.
    bool read_only = false;
    std::vector<ColumnDefinition> columns;
    std::vector<Property> properties;
};

struct CreateAsSelect {
    SourceKind kind = SourceKind::Stream;
    Name name;
    bool or_replace = false;
    bool if_not_exists = false;
    std::vector<Property> properties;
    Query query;
};

struct InsertSelect {
    Name target;
    std::vector<Property> properties;
    Query query;
};

struct InsertValues {
    Name target;
    /// Empty if none are listed. The planner compares the two counts.
    std::vector<Name> columns;
    std::vector<ExprPtr> values;
};

struct DropSource {
    SourceKind kind = SourceKind::Stream;
    Name name;
    bool if_exists = false;
    bool delete_topic = false;
};

struct AlterSource {
    SourceKind kind = SourceKind::Stream;
    Name name;
    std::vector<ColumnDefinition> added;
};

struct CreateType {
    Name name;
    TypeName type;
    bool if_not_exists = false;
};

struct DropType {
    Name name;
    bool if_exists = false;
};

struct CreateConnector {
    Name name;
    bool is_source = false;
    bool if_not_exists = false;
    std::vector<Property> properties;
};

struct DropConnector {
    Name name;
    bool if_exists = false;
};

/// TERMINATE, PAUSE or RESUME.
struct ControlQuery {
    enum class Action : uint8_t { Terminate, Pause, Resume };

    Action action = Action::Terminate;
    /// Absent for ALL.
    std::optional<Name> query_id;
};

/// SHOW or LIST. DESCRIBE STREAMS and DESCRIBE TABLES are here too.
struct Show {
    enum class What : uint8_t {
        Streams,
        Tables,
        StreamDescriptions,
        TableDescriptions,
        Topics,
        AllTopics,
        Queries,
        Functions,
        Properties,
        Types,
        Variables,
        Connectors,
        SourceConnectors,
        SinkConnectors,
        ConnectorPlugins,
    };

    What what = What::Streams;
    bool extended = false;
};

struct Describe {
    enum class What : uint8_t { Source, Function, Connector };

    What what = What::Source;
    Name name;
    bool extended = false;
};

struct Statement;

struct Explain {
    /// Exactly one of the two is present. The statement is never another EXPLAIN.
    std::optional<Name> query_id;
    std::shared_ptr<const Statement> statement;
};

/// SET 'name'='value', or UNSET 'name'.
struct SetProperty {
    std::string name;
    /// Absent for UNSET.
    std::optional<std::string> value;
};

/// ALTER SYSTEM 'name'='value'
struct AlterSystem {
    std::string name;
    std::string value;
};

/// DEFINE name='value', or UNDEFINE name.
struct DefineVariable {
    /// As written.
    std::string name;
    /// Absent for UNDEFINE.
    std::optional<std::string> value;
};

struct Print {
    /// As written, since topic names are case-sensitive.
    Name topic;
    bool from_beginning = false;
    /// INTERVAL or SAMPLE, at least 1.
    int64_t interval = 1;
    std::optional<int64_t> limit;
};

struct RunScript {
    std::string path;
};

struct AssertTopic {
    /// As written.
    Name topic;
    bool exists = true;
    std::vector<Property> properties;
    std::optional<Duration> timeout;
};

struct AssertSchema {
    std::optional<std::string> subject;
    std::optional<int64_t> id;
    bool exists = true;
    std::optional<Duration> timeout;
};

/// In SQL tests: ASSERT VALUES s (columns) VALUES (...), or ASSERT NULL VALUES s (columns) KEY
/// (...).
struct AssertValues {
    InsertValues row;
    bool tombstone = false;
};

/// In SQL tests: ASSERT STREAM or ASSERT TABLE.
struct AssertSource {
    CreateSource expected;
};

struct Statement {
    using Node = std::variant<Query, CreateSource, CreateAsSelect, InsertSelect, InsertValues,
                              DropSource, AlterSource, CreateType, DropType, CreateConnector,
                              DropConnector, ControlQuery, Show, Describe, Explain, SetProperty,
                              AlterSystem, DefineVariable, Print, RunScript, AssertTopic,
                              AssertSchema, AssertValues, AssertSource>;

    Node node;
    /// From the first word to the semicolon.
    Span span;
    /// The text of `span`.
    std::string text;

    /// The node, if it is a T.
    template <typename T>
    const T* as() const {
        return std::get_if<T>(&node);
    }
};

}  // namespace weir::ast
