#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"
#include "core/row_sink.h"
#include "rest/entity.h"

namespace weir::net {
struct Request;
class Response;
}  // namespace weir::net

namespace weir::rest {

struct SqlRequest {
    std::string sql;
    /// As the client sent them, with numbers and flags as text. Nothing has checked them.
    Properties properties;
    Properties variables;
    /// Run only once this server has applied the command log up to here.
    std::optional<int64_t> after_command;
    /// The caller may run only statements that change nothing.
    bool read_only = false;
};

/// ksqlDB's `error_code`s. Each is an HTTP status times 100, plus a detail.
enum class ErrorCode : uint16_t {
    BadRequest = 40000,
    BadStatement = 40001,
    QueryEndpoint = 40002,  ///< a SELECT or PRINT among statements
    TooManyPushQueries = 40003,
    Forbidden = 40300,
    NotFound = 40400,
    MethodNotAllowed = 40500,
    NotAcceptable = 40600,
    AssertionFailed = 41700,
    NoSchemaRegistry = 42801,
    ServerError = 50000,
    CommandTimeout = 50301,
    NotReady = 50302,
};

/// A refusal with its code, and the statement at fault if there is one. The message is final: a
/// SqlError's is already rendered.
class StatementError : public Error {
public:
    StatementError(ErrorCode code, const std::string& message, std::string statement = {})
        : Error(message), code_(code), statement_(std::move(statement)) {}

    ErrorCode code() const { return code_; }
    const std::string& statement() const { return statement_; }

private:
    ErrorCode code_;
    std::string statement_;
};

/// Decides the message that ends a response on /query, as in ksqlDB.
enum class QueryKind : uint8_t {
    Push,
    TablePull,   ///< ends without a message, also at its limit
    StreamPull,  ///< ends with "Query Completed" or "Limit Reached"
    Print,       ///< each row is one STRING: a line of text, without its newline
};

struct QueryHeader {
    std::string id;
    QueryKind kind = QueryKind::Push;
    /// ksqlDB marks key and header columns only in a TablePull.
    std::vector<Column> columns;
    /// Of a push query on a table: the columns that tell its rows apart. Empty if none do.
    std::vector<size_t> key_columns;
};

using OpenSink = std::function<std::shared_ptr<RowSink>(const QueryHeader&)>;

/// Owns none of its bytes. When writing, no partition means that the partitioner chooses, and no
/// timestamp means now. When reading, both are there.
struct TopicRecord {
    struct Header {
        BytesView key;
        std::optional<BytesView> value;
    };

    std::optional<BytesView> key;
    std::optional<BytesView> value;
    std::optional<int64_t> timestamp;
    std::optional<int32_t> partition;
    /// Ignored when writing.
    int64_t offset = 0;
    std::vector<Header> headers;
};

/// Takes some records, which are valid during the call only. False stops the reading.
using RecordReader = std::function<bool(std::span<const TopicRecord>)>;

struct ServerInfo {
    /// weir's own.
    std::string version;
    std::string service_id;
    std::string cluster_id;
};

struct HealthCheck {
    /// ksqlDB has "metastore", "kafka" and "commandRunner".
    std::string name;
    /// Empty when healthy.
    std::string problem;
};

/// What runs on one server.
struct HostStatus {
    struct Query {
        std::string id;
        std::vector<TaskProgress> tasks;
        /// Those of its source topics that this server reads.
        std::vector<PartitionProgress> partitions;
    };

    /// "name:port"
    std::string host;
    bool is_alive = true;
    /// Milliseconds since 1970.
    int64_t time = 0;
    std::vector<int32_t> slots;
    std::vector<Query> queries;
};

/// All that the routes ask of the server. Many threads call it at once, and each call but `info`
/// may block.
///
/// What a call throws decides the reply: a StatementError has its own code; a SqlError (whose span
/// lies in the request's `sql`) or other Error is a 400; Unavailable is a 503; StorageError and
/// all else is a 500.
class Service {
public:
    virtual ~Service() = default;

    /// Runs the statements in order, and appends their entities. If one fails, the earlier ones'
    /// stay. As in ksqlDB, INSERT VALUES, SET, UNSET, DEFINE and UNDEFINE yield none, and the last
    /// four last for the request. The CLI sends SET alone to have it checked.
    virtual void execute(const SqlRequest& request, std::vector<Entity>& entities) = 0;

    /// Runs one SELECT or PRINT. It calls `open` once, when the query is planned and its start
    /// offsets are fixed: a push query's client takes the header to mean that it misses no later
    /// row. The sink must then be finished, on this thread or, after the return, on another;
    /// or else this call throws, which before a pull query's first row is still a clean refusal.
    virtual void query(const SqlRequest& request, const OpenSink& open) = 0;
    /// As `query`, for a key lookup that it can finish without waiting. It returns false
    /// for any other request, with nothing done.
    virtual bool query_at_once(const SqlRequest& /*request*/, const OpenSink& /*open*/) {
        return false;
    }

    /// Inserts JSON objects, in one commit, into the source whose name is the request's `sql`. A
    /// bad row is a DataError, and those before it are written first. `written` counts the durable,
    /// or in a dry run those that would be.
    virtual void insert(const SqlRequest& request, std::span<const std::string> rows, bool dry_run,
                        size_t& written) = 0;

    /// False if the topic was there already.
    virtual bool create_topic(const std::string& topic, int32_t partitions) = 0;
    /// Returns when the records are durable. For these two, a missing topic is ErrorCode::NotFound.
    virtual void write_records(const std::string& topic, std::span<const TopicRecord> records) = 0;
    /// Reads all that is committed at the call, in offset order within a partition.
    virtual void read_records(const std::string& topic, const RecordReader& reader) = 0;

    /// Returns when every query has committed all that its inputs held at the call.
    virtual void sync() = 0;

    /// Never blocks, since the network's thread calls it. Throws Unavailable until the server takes
    /// statements.
    virtual ServerInfo info() = 0;
    virtual std::vector<HealthCheck> health() = 0;
    /// In Prometheus's text format.
    virtual std::string metrics() = 0;
    virtual std::vector<HostStatus> cluster_status() = 0;

    /// A call from another server of the service, to a path under /internal/. Never blocks: it
    /// answers later, on a thread that waits for no other server.
    virtual void answer_peer(const net::Request& request,
                             const std::shared_ptr<net::Response>& response) = 0;

    /// Ends every query for good, deletes the sink topics that match a pattern, and refuses further
    /// requests. It then calls `answer`, and after that has the process clean up and end.
    virtual void terminate(const std::vector<std::string>& topic_patterns,
                           const std::function<void(const Entity&)>& answer) = 0;
};

}  // namespace weir::rest
