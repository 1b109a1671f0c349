#include "server/inserted_rows.h"

#include <exception>
#include <utility>
#include <vector>

#include "broker/limits.h"
#include "core/text.h"
#include "server/insert_values.h"
#include "server/json_row.h"
#include "server/session.h"

namespace weir {
namespace {

/// Plans a row of NULLs, so that a target takes rows exactly when it takes INSERT ... VALUES.
Insertion plan_rows(Node& node, rest::SqlRequest request, bool dry_run) {
    const auto deployment = node.commands.current();
    std::string names = "ROWTIME";
    std::string values = "NULL";
    if (const Source* source = deployment->catalog.find_source(request.sql)) {
        for (const Field& key : source->topic.key.columns) {
            names += ", " + quote_name(key.name);
            values += ", NULL";
        }
    }
    request.sql =
        concat("INSERT INTO ", quote_name(request.sql), " (", names, ") VALUES (", values, ");");
    const PreparedStatement prepared = prepare_request(request, node.settings).statements.at(0);
    TrialSchemas trial(node.registry.get());
    LiveSchemas live(node.registry.get());
    try {
        return plan_insertion(std::get<ast::InsertValues>(prepared.statement.node),
                              {deployment->catalog,
                               prepared.session->settings,
                               {},
                               dry_run ? trial.lookup() : live.lookup()});
    } catch (const SqlError& error) {
        throw rest::StatementError(rest::ErrorCode::BadStatement, error.what());
    }
}

/// Turns rows into records that the topic takes.
class RowEncoder {
public:
    RowEncoder(const Insertion& insertion, const TopicLimits& limits, int64_t now)
        : columns_(insertion.topic.key.columns),
          key_count_(columns_.size()),
          encoder_(insertion.topic),
          is_table_(insertion.is_table),
          limits_(limits),
          now_(now) {
        const std::vector<Field>& values = insertion.topic.value.columns;
        columns_.insert(columns_.end(), values.begin(), values.end());
        columns_.push_back({"ROWTIME", TypeId::Bigint});
    }

    /// The record lives as long as the encoder. Throws DataError.
    rest::TopicRecord encode(std::string_view json) {
        scratch_.reset();
        const Row row = read_json_row(json, columns_, scratch_);
        const Record record{kept(encoder_.key(row.first(key_count_))),
                            kept(encoder_.value(row.first(row.size() - 1).subspan(key_count_))),
                            row.back().is_null() ? now_ : row.back().as_int()};
        if (is_table_ && !record.key) {
            throw DataError("A row of a table needs a primary key that is not NULL.");
        }
        // The writer would refuse the rows before this one too.
        if (const std::string fault = misfit(record, limits_, now_); !fault.empty()) {
            throw DataError(concat("The row ", fault, "."));
        }
        return {record.key, record.value, record.timestamp};
    }

private:
    std::optional<BytesView> kept(std::optional<BytesView> bytes) {
        return bytes ? std::optional(records_.copy(*bytes)) : std::nullopt;
    }

    /// The key's, the value's, and ROWTIME.
    std::vector<Field> columns_;
    size_t key_count_;
    RecordEncoder encoder_;
    bool is_table_;
    TopicLimits limits_;
    int64_t now_;
    Arena scratch_;
    Arena records_;
};

}  // namespace

void insert_rows(Node& node, const Clock& clock, const rest::SqlRequest& request,
                 std::span<const std::string> rows, bool dry_run, size_t& written) {
    const Insertion insertion = plan_rows(node, request, dry_run);
    node.refuse_internal(insertion.topic.name);
    const WriteTarget target = node.writer.target(insertion.topic.name);
    RowEncoder encoder(insertion, target.limits, clock.now());
    std::vector<rest::TopicRecord> records;
    records.reserve(rows.size());
    std::exception_ptr refusal;
    try {
        for (const std::string& row : rows) {
            records.push_back(encoder.encode(row));
        }
    } catch (const DataError&) {
        refusal = std::current_exception();
    }
    if (!dry_run) {
        node.writer.write(target, records);
    }
    written = records.size();
    if (refusal) {
        std::rethrow_exception(refusal);
    }
}

}  // namespace weir
