#include "planner/planner.h"

#include "core/text.h"
#include "planner/statement/statements.h"

namespace weir {

Command plan_command(const ast::Statement& statement, const PlanContext& context) {
    return std::visit(
        [&](const auto& node) -> Command {
            if constexpr (requires { planning::plan_statement(node, statement, context); }) {
                return planning::plan_statement(node, statement, context);
            } else {
                throw SqlError(statement.span, "this statement has no plan.");
            }
        },
        statement.node);
}

const Source& resolve_source(const Catalog& catalog, const ast::Name& name) {
    if (const Source* source = catalog.find_source(name.text)) {
        return *source;
    }
    throw SqlError(name.span, concat("there is no stream or table ", name.text, ".",
                                     planning::suggest(name.text, catalog.sources())));
}

const Source& planning::resolve_source_of_kind(const Catalog& catalog, const ast::Name& name,
                                               ast::SourceKind kind, std::string_view verb) {
    const Source& source = resolve_source(catalog, name);
    if (source.kind() != kind_name(kind)) {
        throw SqlError(name.span, concat(source.name, " is a ", source.kind(), ". Use ", verb, ' ',
                                         to_upper(source.kind()), "."));
    }
    return source;
}

}  // namespace weir
