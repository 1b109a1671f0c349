#include <algorithm>

#include "planner/statement/source_schemas.h"
#include "planner/statement/statements.h"

namespace weir::planning {
namespace {

/// The query that defines a source ends with it. Any other that reads or writes it has to go first.
void check_unused(const Source& source, const PersistentQuery* own, const Catalog& catalog,
                  Span span) {
    std::vector<std::string> steps;
    for (const auto& [id, query] : catalog.queries()) {
        const bool reads = std::ranges::find(query->sources, source.name) != query->sources.end();
        const bool writes =
            query->sink == source.name || std::ranges::count(query->late_sinks, source.name) != 0;
        if (query.get() == own || (!reads && !writes)) {
            continue;
        }
        if (query->kind == PersistentQuery::Kind::Insert) {
            steps.push_back("TERMINATE " + id);
        } else {
            steps.push_back(concat("DROP ", query->root->shape.is_table ? "TABLE " : "STREAM ",
                                   ast::name_to_sql(query->sink)));
        }
    }
    if (!steps.empty()) {
        throw SqlError(span, concat(source.name, " cannot be dropped while queries use it. First ",
                                    join(steps, ", and "), "."));
    }
}

void check_topic_unused(const Source& source, const Catalog& catalog, Span span) {
    if (source.read_only) {
        throw SqlError(span, concat(source.name, " is a SOURCE ", source.kind(),
                                    ", so its topic is read-only. Leave out DELETE TOPIC."));
    }
    for (const auto& [name, other] : catalog.sources()) {
        if (name != source.name && other->topic.name == source.topic.name) {
            throw SqlError(span, concat("topic '", source.topic.name, "' cannot be deleted, since ",
                                        other->kind(), ' ', name, " also uses it."));
        }
    }
}

}  // namespace

Command plan_statement(const ast::DropSource& drop, const ast::Statement& /*whole*/,
                       const PlanContext& context) {
    const Catalog& catalog = context.catalog;
    const ast::Name& name = drop.name;
    Command command{.id = command_id(kind_name(drop.kind), name.text, "drop"), .catalog = catalog};
    if (drop.if_exists && catalog.find_source(name.text) == nullptr) {
        command.changes_anything = false;
        command.message = concat("Source ", quote_name(name.text), " does not exist.");
        return command;
    }
    const Source& source = resolve_source_of_kind(catalog, name, drop.kind, "DROP");
    const PersistentQuery* own = catalog.query_of(source.name);
    check_unused(source, own, catalog, name.span);
    if (drop.delete_topic) {
        check_topic_unused(source, catalog, name.span);
        command.delete_topics = {source.topic.name};
        command.delete_subjects = subjects_of(source.topic);
    }
    command.catalog = catalog.without_source(source.name);
    if (own != nullptr) {
        command.terminate = {own->id};
        command.catalog = command.catalog.without_query(own->id);
    }
    command.message = concat("Source ", quote_name(source.name), " (topic: ", source.topic.name,
                             ") was dropped.");
    return command;
}

}  // namespace weir::planning
