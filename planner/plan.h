#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/format_spec.h"
#include "planner/expr.h"

// A plan is a tree of steps, through which changes flow from the leaves to the root. A change has
// a key, a row (none for a tombstone), for a table the previous row, a timestamp and a window.
// Expressions read the row alone, so a leaf copies into it whatever they need of the rest.
//
// The names of inputs, stores and repartitions become the names of topics and of stored state.
// They are unique within a query, hold only [A-Za-z0-9_.-], and say what the thing means (such as
// "table-USERS"), never where it stands in the tree. A subquery puts its scope before each member
// `store` of its steps, and before the names of its repartitions.
namespace weir::plan {

enum class WindowKind : uint8_t { None, Tumbling, Hopping, Session, Sliding };

/// All durations are in milliseconds.
struct Window {
    WindowKind kind = WindowKind::None;
    /// The size, or a session's gap.
    int64_t size = 0;
    /// Equal to the size for a tumbling window.
    int64_t advance = 0;
    /// None: no row is late and no window closes.
    std::optional<int64_t> grace;
    /// None: nothing is evicted.
    std::optional<int64_t> retention;
    /// The zone whose wall clock a tumbling or hopping window follows. Empty: UTC.
    std::string time_zone;
    /// A row's time is when it reaches the window, and the clock closes windows.
    bool is_on_clock = false;

    bool operator==(const Window&) const = default;
};

/// How the timestamps of a stream's or table's rows make its event time.
struct SourceTime {
    /// How far its time stays behind its latest timestamp.
    int64_t delay = 0;
    /// After so long with no row in any partition, its time moves on with the clock.
    std::optional<int64_t> idle_timeout;
};

struct Topic {
    std::string name;
    int32_t partitions = 1;
    FormatSpec key;
    FormatSpec value;
    /// The window that follows each key. Only what gives its end counts: see `key_window`.
    Window window;
};

/// Where a column of a leaf's row comes from.
struct Origin {
    enum class Kind : uint8_t {
        Key,    ///< the key column at `index`
        Value,  ///< the value column at `index`
        Timestamp,
        Partition,
        Offset,
        WindowStart,
        WindowEnd,
        Headers,  ///< ARRAY<STRUCT<KEY STRING, VALUE BYTES>>
        Header,   ///< the value of the last header named `header`
    };

    Kind kind = Kind::Value;
    size_t index = 0;
    std::string header;
};

/// A leaf. Decodes only the value columns that `columns` names. A table's record with no key is
/// skipped. A record with no value becomes a tombstone, in a stream too.
struct ReadTopic {
    std::string name;
    Topic topic;
    std::vector<Origin> columns;
    /// The event time as BIGINT, over this step's row. None: the record's timestamp.
    std::optional<Expr> timestamp;
    SourceTime time;
    /// The table of a Process: it is read from its start, and before the task's other inputs.
    bool is_initial_state = false;
    /// Tells this input from others of the same source. Its position is kept under both names.
    std::string scope;
};

/// The leaf of a SELECT with no FROM: a stream of one row, of one column. No persistent query has
/// it.
struct OneRow {};

/// Both ends are included.
struct TimeRange {
    int64_t from = INT64_MIN;
    int64_t to = INT64_MAX;
};

/// The leaf of a pull query on a table: committed rows, as the query that keeps the table would
/// write them. The bounds only save reading, so a Filter above still holds the whole condition.
struct ReadState {
    std::string query_id;
    std::vector<Origin> columns;
    /// Whole keys, as constant expressions of the key columns' types. None: scan.
    std::optional<std::vector<std::vector<Expr>>> keys;
    /// Constant bounds of a scan on the first key column, both included.
    std::optional<Expr> lowest_key;
    std::optional<Expr> highest_key;
    TimeRange window_start;
    TimeRange window_end;
    /// It reads the state of the query's Process instead. The values are one for each variable, and
    /// then the timers.
    bool of_processor = false;
};

/// In a table, a row that stops passing becomes a tombstone, and a change of which neither row
/// passes is dropped. In a stream, tombstones are dropped.
struct Filter {
    Expr condition;
};

/// Makes a new row and keeps the key. Tombstones pass.
struct Project {
    std::vector<Expr> columns;
};

/// Gives each change a new key and keeps the row. A single key column that is NULL is no key.
struct Rekey {
    std::vector<Expr> key;
    /// The same expressions over the old key's columns, with NULL for one that needs anything else.
    /// They give a tombstone its key, which otherwise has none.
    std::optional<std::vector<Expr>> from_old_key;
};

/// Appends a column for each table function, a row for each of their results, side by side.
struct Explode {
    /// Each is a Call, whose type is that of one result.
    std::vector<Expr> calls;
};

/// Gives a stream, whose row gains the change's timestamp and whether it deletes a table's row.
struct ToStream {
    /// What each column shows for a deletion: a Key, a window's bound, the Timestamp, or NULL.
    std::vector<std::optional<Origin>> deletion;
    /// Leaves out the changes of rows that the table had before.
    bool only_new_rows = false;
};

/// All the changes of its inputs, whose rows have the same types. They may have fewer partitions
/// than it. Streams have one type of key too. Tables get a STRING key that tells the input and its
/// key.
struct Union {
    /// The times of its inputs are kept under this name.
    std::string store = "union";
};

/// Reads a GroupBy, and its row is that step's key. It gives a key when the first row has it, and
/// deletes it when the last is taken back.
struct Distinct {
    std::string store;
};

/// Sends each change to the partition where Java's partitioner puts its key in `key`'s format.
/// Push and pull queries run as one task, and pass over this step.
struct Repartition {
    std::string name;
    int32_t partitions = 1;
    FormatSpec key;
    /// Equal keys are together already, though not in their own partition.
    bool only_places = false;
};

/// Keeps each key's latest row, and gives each change its previous row. A table's changes carry a
/// previous row only above this step, an Aggregate or a join of tables.
struct StoreTable {
    std::string store;
    /// For windows that are rolled up: how long after its start a window's row is kept, by the time
    /// of the GroupBy above. None: for ever.
    std::optional<int64_t> window_retention;
    /// A row that expires under STATE_TTL goes on as a deletion, so that an aggregate takes it
    /// back.
    bool deletes_expired = false;
};

/// The first half of an aggregation, directly below the Aggregate or below its Repartition. Keys
/// each row by its group, makes `arguments` its row, and puts it into its windows. Drops rows that
/// are late or have a NULL in the key.
struct GroupBy {
    std::vector<Expr> key;
    std::vector<Expr> arguments;
    Window window;

    enum class Input : uint8_t {
        Rows,
        FinerWindows,  ///< each lies wholly within the windows that it goes into
        SameWindows,   ///< each keeps its window
    };
    /// When a timestamp starts to count as the time. The topic of a table that is updated with each
    /// row is in no order of time while its query catches up.
    enum class Trust : uint8_t { AtOnce, WhenCaughtUp, AfterMinutes };

    Input input = Input::Rows;
    Trust trust = Trust::AtOnce;
    /// The Aggregate puts the rows into their windows, and judges them, in this step's place.
    bool defers_windows = false;
    /// Its times are kept under this name.
    std::string store = "window";
    /// A NULL in the key is a value like any other.
    bool keeps_nulls = false;
    /// The key is the INTEGER 1, and its group exists before any row does.
    bool is_seeded = false;
};

/// The stream that takes the rows that came too late for every window.
struct LateRows {
    std::string stream;
    Topic topic;
    /// A column of GroupBy's row that is TRUE, but for rows that an older plan has sent on their
    /// way. The topic's key columns and value columns follow it.
    size_t marker = 0;
};

struct AggregateCall {
    /// The Call as it was bound, with every argument. The function reads its constants from it.
    Expr call;
    /// Where that call's arguments start in GroupBy's row.
    size_t first_argument = 0;
    /// Where the condition of its FILTER is in that row.
    std::optional<size_t> filter;
    /// 1 or -1 for a call over a table whose result is that of one row: the one with the highest
    /// or the lowest last argument. The rows are kept in order, in a store beside the aggregate's.
    int rank = 0;
    /// It takes each value of a group once. The values are kept in a store beside the aggregate's,
    /// which answers in the column of `filter`, so the call has such a column of its own.
    bool is_distinct = false;
};

/// Its row is the key columns, the results of the calls, and with a window its start and its end.
struct Aggregate {
    std::string store;
    std::vector<AggregateCall> calls;
    Window window;
    bool emit_final = false;
    /// A window is emitted when the watermark passes its end, and again for each row after that.
    bool emit_on_watermark = false;
    std::optional<LateRows> late_rows;
    /// What reads it must see each update at its time, so nothing is combined or cached.
    bool is_eager = false;
    /// The call that counts the rows, if a group is to be forgotten when it has none left.
    std::optional<size_t> row_count;
};

// A join has two inputs with the same key types and partitions, the left one first. Its row is the
// left row and then the right row, with NULLs for a side that is missing. Two rows match if their
// keys are equal and hold no NULL, and the join's `condition`, over its own row, is true for them.
enum class JoinKind : uint8_t { Inner, Left, Right, Full };

/// Matches where left time - before <= right time <= left time + after. Keys with a window match
/// only the same window. Its stores' names start with `store`.
struct StreamJoin {
    /// Longer than any two times lie apart, and short enough to be added up.
    static constexpr int64_t forever = int64_t{1} << 60U;

    JoinKind kind = JoinKind::Inner;
    std::string store;
    int64_t before = 0;
    int64_t after = 0;
    /// With one, an unmatched row is padded once its window has closed. With none, it is padded at
    /// once, and rows are kept as for ksqlDB's default grace period.
    std::optional<int64_t> grace;
    std::optional<Expr> condition;
    /// The columns of the join's row that hold the left and the right time. Empty: the timestamps.
    std::vector<Expr> times;
    /// How long rows are kept beyond the window, if not for the grace period.
    std::optional<int64_t> patience;
    /// How long a row can be matched after it came, on the clock.
    std::optional<int64_t> ttl;
    /// A row's time is when it came, so that `ttl` is the only bound.
    bool is_on_clock = false;
    /// For the left and the right side: no row comes more than `grace` behind its lane's time.
    std::array<bool, 2> keeps_to_lanes{};
    /// The end of the input closes every window.
    bool pads_at_end = false;
};

/// A stream on the left, and a table on the right, which this step stores.
struct LookupJoin {
    JoinKind kind = JoinKind::Inner;
    std::string store;
    std::optional<Expr> condition;
    /// The table comes through IndexRows, so a key may have many rows.
    bool is_indexed = false;
};

/// Two tables, which this step stores under names that start with `store`.
struct TableJoin {
    JoinKind kind = JoinKind::Inner;
    std::string store;
    std::optional<Expr> condition;
};

/// Files a table's rows under a key that many may share, with no window. Its row is the input's and
/// then a BYTES column with the row's identity, which the join that reads it leaves out of its own.
/// The identity is the old key, then a window's start, and then a session's end.
struct IndexRows {
    std::string store;
    std::vector<Expr> key;
};

/// Two tables that come through IndexRows. A result's key is the identity of its left row and then
/// that of its right row, with NULLs for a side that is missing.
struct IndexJoin {
    JoinKind kind = JoinKind::Inner;
    std::string store;
    std::optional<Expr> condition;
    /// The columns of the key that are the left row's.
    size_t left_identity = 0;
    /// For a Reconcile: the row ends with the join key as BYTES, and only a deletion has a previous
    /// row.
    bool is_reconciled = false;
};

/// Follows the Repartition of an IndexJoin's results. A result can move from one task of the join
/// to another, and its new row may then come before the old one is taken back. Its row is the
/// input's without the join key.
struct Reconcile {
    std::string store;
};

// A foreign-key join is three steps, with these shapes:
//
//     ForeignKeyResolve            key: left;  row: left, right
//       Repartition                by the left key
//         ForeignKeyJoin           key: left;  row: left, right, then a BYTES column
//           Repartition            by the foreign key, as the right table is partitioned
//             ForeignKeySubscribe  key: right; row: left, then a BYTES column
//               the left table
//           the right table
//
// The BYTES column is the runtime's own. Each step stores what it needs of its inputs.
struct ForeignKeySubscribe {
    std::string store;
    std::vector<Expr> foreign_key;
};

struct ForeignKeyJoin {
    JoinKind kind = JoinKind::Inner;
    std::string store;
    std::optional<Expr> condition;
};

struct ForeignKeyResolve {
    std::string store;
};

/// Puts each row of a stream into its tumbling or hopping windows, as GroupBy does, and appends the
/// window's start and end. The key does not carry the window.
struct AssignWindows {
    Window window;
    /// Names the notes that keep its time.
    std::string store = "row-windows";
};

struct SortKey {
    Expr value;
    bool descending = false;
    bool nulls_first = true;

    bool operator==(const SortKey&) const = default;
};

/// Stands below a RunningOver or a TopN, or below its Repartition. Keys each row by its partition,
/// NULLs included, and puts two columns before it: its old key as a STRUCT, and the partition of
/// its source record. An update that moves a table's row becomes two changes.
struct PartitionRows {
    static constexpr size_t own_columns = 2;

    std::vector<Expr> key;
};

struct OverCall {
    enum class Kind : uint8_t { Aggregate, RowNumber, Rank, DenseRank, Lag, Lead };

    Kind kind = Kind::Aggregate;
    /// A Call. The arguments of LAG and LEAD are the value and its default.
    Expr call;
    /// The condition of an aggregate's FILTER.
    std::optional<Expr> filter;
    /// Of LAG and LEAD, in rows.
    int64_t offset = 0;

    bool operator==(const OverCall&) const = default;
};

/// Calls that share an order and a frame.
struct OverCalls {
    std::vector<SortKey> order;
    /// The frame goes by the first sort key, and else by rows.
    bool is_range = false;
    /// None: the frame starts with the partition.
    std::optional<int64_t> preceding;
    std::vector<OverCall> calls;
    /// Only so many rows of each partition go on. The only call is then ROW_NUMBER.
    std::optional<int64_t> limit;
    /// Of a stream's rows that are equal in the order, the later one comes first.
    bool later_wins = false;
    /// How far out of order a RANGE must expect its rows.
    int64_t lateness = 0;
};

/// Appends the calls' results to each row of a stream as it arrives, and undoes PartitionRows.
struct RunningOver {
    std::string store;
    OverCalls over;
    /// Of the input, if a limit holds for each of its windows.
    Window window;
};

/// Appends the calls' results to each row when the input has ended, and keeps the rows' order. A
/// table's rows must be its last.
struct SortedOver {
    std::vector<Expr> partition;
    OverCalls over;
};

/// A table of each partition's first rows, without the columns of PartitionRows and with the rank
/// at the end. Of equal rows, the first is the one with the lower key if the input is a table, and
/// else the earlier one.
struct TopN {
    std::string store;
    std::vector<SortKey> order;
    int64_t count = 1;
    /// The key is the partition, and perhaps the rank.
    bool has_rank_in_key = false;
    bool later_wins = false;
    /// Of the input, if each of its windows is ranked by itself.
    Window window;
    /// The input gives each window once, and so does this step.
    bool emit_final = false;
    /// As an Aggregate's.
    bool is_eager = false;
};

/// Holds a table back until the input has ended, and then gives each key's last row.
struct LastRows {
    std::string store;
};

/// Gives the rows in order, as a stream, when the input has ended. A table's must be its last.
struct Sort {
    std::vector<SortKey> order;
    std::optional<int64_t> limit;
};

/// Calls a user's processor for each row of a stream. A second input, with the same key and
/// partitions, is the table of its initial state. Its row is the key columns, the RETURNS columns
/// and the timestamp. Its stores' names start with `store`.
struct Process {
    std::shared_ptr<const Routine> routine;
    std::string store;
    std::vector<Field> key;
    /// The rows of its inputs.
    std::vector<Field> columns;
    std::vector<Field> initial_columns;
};

enum class OnError : uint8_t { Skip, Fail, DeadLetter };

/// What a query does with a bad record.
struct ErrorPolicy {
    OnError action = OnError::Skip;
    /// Empty but for DeadLetter.
    std::string dead_letter_topic;
};

/// The root of a persistent query. Its input's key is the topic's key, and its input's row starts
/// with the topic's value columns.
///
/// A table that pull queries can read has only Filters and Projects between this step and an
/// Aggregate, a TopN or a StoreTable. The query of a SOURCE table has no WriteTopic: its root is a
/// StoreTable whose row starts with the table's value columns.
struct WriteTopic {
    Topic topic;
    /// The record's timestamp as BIGINT, over the input's row. None: the change's timestamp.
    std::optional<Expr> timestamp;
    ErrorPolicy on_error;
};

/// The root of a push or pull query. Its input's row is the result.
struct Deliver {
    std::vector<Field> columns;
    /// What each column shows in a table's tombstone: a Key, WindowStart or WindowEnd, or NULL.
    std::vector<std::optional<Origin>> tombstone;
    std::optional<int64_t> limit;
};

/// What a step's changes look like.
struct Shape {
    bool is_table = false;
    std::vector<Type> key;
    /// The window that the key carries.
    WindowKind window = WindowKind::None;
    std::vector<Type> row;
};

struct Step {
    std::variant<ReadTopic, ReadState, Filter, Project, Rekey, Explode, Repartition, StoreTable,
                 GroupBy, Aggregate, StreamJoin, LookupJoin, TableJoin, ForeignKeySubscribe,
                 ForeignKeyJoin, ForeignKeyResolve, IndexRows, IndexJoin, Reconcile, AssignWindows,
                 PartitionRows, RunningOver, SortedOver, TopN, LastRows, Sort, Process, OneRow,
                 ToStream, Union, Distinct, WriteTopic, Deliver>
        action;
    Shape shape;
    std::vector<Step> inputs;
    /// The query's STATE_TTL in milliseconds, which every step of a finished plan has. A step that
    /// keeps keys with no window to end them gives it to `TaskContext::keyed_store`.
    std::optional<int64_t> state_ttl;
};

}  // namespace weir::plan
