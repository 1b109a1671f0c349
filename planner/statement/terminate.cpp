#include "planner/statement/statements.h"

namespace weir::planning {

Command plan_statement(const ast::ControlQuery& control, const ast::Statement& whole,
                       const PlanContext& context) {
    if (control.action != ast::ControlQuery::Action::Terminate) {
        throw SqlError(whole.span, "this statement has no plan.");
    }
    const Catalog& catalog = context.catalog;
    Command command{
        .id = "terminate/ALL/execute", .message = "Query terminated.", .catalog = catalog};
    if (control.query_id) {
        const auto& [id, span] = *control.query_id;
        const PersistentQuery* query = catalog.find_query(id);
        if (query == nullptr) {
            throw SqlError(span,
                           concat("there is no query ", id, ".", suggest(id, catalog.queries())));
        }
        if (query->kind == PersistentQuery::Kind::SourceTable) {
            throw SqlError(span, concat(id, " keeps the SOURCE table ", query->sink,
                                        ", and ends when that is dropped."));
        }
        command.id = concat("terminate/", id, "/execute");
        command.terminate = {id};
    } else {
        for (const auto& [id, query] : catalog.queries()) {
            if (query->kind != PersistentQuery::Kind::SourceTable) {
                command.terminate.push_back(id);
            }
        }
    }
    for (const std::string& id : command.terminate) {
        command.catalog = command.catalog.without_query(id);
    }
    return command;
}

}  // namespace weir::planning
