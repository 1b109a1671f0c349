#include "server/inserted_rows.h"

#include <exception>
#include <utility>

#include "broker/limits.h"
#include "core/text.h"
#include "server/insert_values.h"
#include "server/session.h"

namespace weir {
namespace {

InsertedRecord record_of(Node& node, const Catalog& catalog, const rest::SqlRequest& request) {
    const PreparedStatement prepared = prepare_request(request, node.settings).statements.at(0);
    InsertedRecord record = make_record(std::get<ast::InsertValues>(prepared.statement.node),
                                        {catalog, prepared.session->settings});
    node.refuse_internal(record.topic);
    return record;
}

}  // namespace

void insert_rows(Node& node, const Clock& clock, rest::SqlRequest request,
                 std::span<const std::string> statements, size_t& written) {
    const auto deployment = node.commands.current();
    std::optional<WriteTarget> target;
    std::vector<InsertedRecord> good;
    std::exception_ptr refusal;
    try {
        for (const std::string& statement : statements) {
            request.sql = statement;
            InsertedRecord next = record_of(node, deployment->catalog, request);
            if (!target) {
                target = node.writer.target(next.topic);
            }
            // The writer would refuse the rows before this one too.
            const int64_t now = clock.now();
            const Record record{next.key, next.value, next.timestamp.value_or(now)};
            if (const std::string fault = misfit(record, target->limits, now); !fault.empty()) {
                throw Error(concat("the row ", fault, "."));
            }
            good.push_back(std::move(next));
        }
    } catch (const Error&) {
        refusal = std::current_exception();
    }
    if (target) {
        std::vector<rest::TopicRecord> records;
        records.reserve(good.size());
        for (const InsertedRecord& record : good) {
            records.push_back({record.key, record.value, record.timestamp});
        }
        node.writer.write(*target, records);
        written = records.size();
    }
    if (refusal) {
        std::rethrow_exception(refusal);
    }
}

}  // namespace weir
