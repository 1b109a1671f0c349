#include <algorithm>

#include "planner/statement/cascade.h"
#include "planner/statement/source_schemas.h"
#include "planner/statement/statements.h"

namespace weir::planning {
namespace {

/// The query that defines a source ends with it. Any other that reads or writes it has to go first.
void check_unused(const Source& source, const Catalog& catalog, Span span) {
    std::vector<const PersistentQuery*> users = queries_on(source, catalog);
    std::erase(users, catalog.query_of(source.name));
    refuse_if_used(source.name, users, span);
}

/// The command's catalog holds what remains.
void delete_topic(const Source& source, Command& command, Span span) {
    if (source.read_only) {
        throw SqlError(span, concat(source.name, " is a SOURCE ", source.kind(),
                                    ", so its topic is read-only. Leave out DELETE TOPIC."));
    }
    for (const auto& [name, other] : command.catalog.sources()) {
        if (other->topic.name == source.topic.name) {
            throw SqlError(span, concat("topic '", source.topic.name, "' cannot be deleted, since ",
                                        other->kind(), ' ', name, " also uses it."));
        }
    }
    if (std::ranges::find(command.delete_topics, source.topic.name) ==
        command.delete_topics.end()) {
        command.delete_topics.push_back(source.topic.name);
    }
    for (const std::string& subject : subjects_of(source.topic)) {
        if (std::ranges::find(command.delete_subjects, subject) == command.delete_subjects.end()) {
            command.delete_subjects.push_back(subject);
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
    if (!drop.cascade) {
        check_unused(source, catalog, name.span);
    }
    Cascade cascade(catalog);
    cascade.drop(source);
    cascade.apply(command);
    if (drop.delete_topic) {
        for (const Source* dropped : cascade.sources()) {
            delete_topic(*dropped, command, name.span);
        }
    }
    command.message = concat("Source ", quote_name(source.name), " (topic: ", source.topic.name,
                             ") was dropped.", cascade.describe(&source));
    return command;
}

}  // namespace weir::planning
