#include "planner/query/select.h"
#include "planner/statement/statements.h"

namespace weir::planning {

Command plan_statement(const ast::CreateType& create, const ast::Statement& /*whole*/,
                       const PlanContext& context) {
    const std::string& name = create.name.text;
    Command command{.id = concat("type/", name, "/create"), .catalog = context.catalog};
    if (const Type* old = context.catalog.find_type(name)) {
        command.changes_anything = false;
        command.message = concat("Cannot register custom type '", name,
                                 "' since it is already registered with type: ", old->to_string());
        if (!create.if_not_exists) {
            throw SqlError(create.name.span, command.message);
        }
        return command;
    }
    const Type type = resolve_type(create.type, bind_context(context).named_types);
    command.catalog = context.catalog.with_type(name, type);
    command.message =
        concat("Registered custom type with name '", name, "' and SQL type ", type.to_string());
    return command;
}

Command plan_statement(const ast::DropType& drop, const ast::Statement& /*whole*/,
                       const PlanContext& context) {
    const std::string& name = drop.name.text;
    const bool exists = context.catalog.find_type(name) != nullptr;
    if (!exists && !drop.if_exists) {
        throw SqlError(drop.name.span, concat("there is no type ", name, ".",
                                              suggest(name, context.catalog.types())));
    }
    return {.changes_anything = exists,
            .id = concat("type/", name, "/drop"),
            .message = exists ? concat("Dropped type '", name, "'")
                              : concat("Type '", name, "' does not exist"),
            .catalog = context.catalog.without_type(name)};
}

}  // namespace weir::planning
