#include "server/processor_listings.h"

#include "functions/lua/state_types.h"
#include "planner/statement/processors.h"
#include "planner/statement/routines.h"

namespace weir {

rest::ProcessorDescription describe_processor(const Catalog& catalog, const ast::Name& name) {
    const auto processor = planning::resolve_processor(catalog, name);
    rest::ProcessorDescription result{.name = processor->name, .statement = processor->statement};
    for (const Field& column : processor->result.fields()) {
        result.columns.push_back({column.name, column.type});
    }
    for (const StateVariable& variable : processor->state) {
        result.state.push_back({variable.name, declared_type(variable), variable.ttl});
    }
    for (const PersistentQuery* query : planning::users_of(catalog, processor->name)) {
        result.queries.push_back(query->id);
    }
    return result;
}

rest::ProcessorList list_processors(const Catalog& catalog) {
    rest::ProcessorList list;
    for (const auto& [name, routine] : catalog.routines()) {
        if (routine->kind == Routine::Kind::Processor) {
            list.processors.push_back(describe_processor(catalog, {name}));
        }
    }
    return list;
}

}  // namespace weir
