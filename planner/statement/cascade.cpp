#include "planner/statement/cascade.h"

#include <algorithm>

#include "core/text.h"
#include "parser/expression_tree.h"

namespace weir::planning {

void Cascade::drop(const Source& source) {
    if (std::ranges::find(sources_, &source) != sources_.end()) {
        return;
    }
    sources_.push_back(&source);
    for (const PersistentQuery* query : queries_on(source, catalog_)) {
        end(*query);
    }
}

void Cascade::end(const PersistentQuery& query) {
    if (std::ranges::find(queries_, &query) != queries_.end()) {
        return;
    }
    queries_.push_back(&query);
    if (query.kind != PersistentQuery::Kind::Insert) {
        drop(*catalog_.find_source(query.sink));
    }
}

std::string Cascade::describe(const Source* named) const {
    std::vector<std::string> others;
    for (const Source* source : sources_) {
        if (source != named) {
            others.push_back(concat(source->kind(), ' ', quote_name(source->name)));
        }
    }
    for (const PersistentQuery* query : queries_) {
        if (query->kind == PersistentQuery::Kind::Insert) {
            others.push_back("query " + query->id);
        }
    }
    return others.empty() ? "" : concat(" With it went ", join(others, ", "), ".");
}

void Cascade::apply(Command& command) const {
    for (const Source* source : sources_) {
        command.catalog = command.catalog.without_source(source->name);
    }
    for (const PersistentQuery* query : queries_) {
        command.terminate.push_back(query->id);
        command.catalog = command.catalog.without_query(query->id);
    }
}

std::vector<const PersistentQuery*> queries_on(const Source& source, const Catalog& catalog) {
    std::vector<const PersistentQuery*> users;
    for (const auto& [id, query] : catalog.queries()) {
        if (query->sink == source.name || std::ranges::count(query->sources, source.name) != 0 ||
            std::ranges::count(query->late_sinks, source.name) != 0) {
            users.push_back(query.get());
        }
    }
    return users;
}

std::string how_to_end(const PersistentQuery& query) {
    if (query.kind == PersistentQuery::Kind::Insert) {
        return "TERMINATE " + query.id;
    }
    return concat("DROP ", query.root->shape.is_table ? "TABLE " : "STREAM ",
                  ast::name_to_sql(query.sink));
}

void refuse_if_used(std::string_view name, std::span<const PersistentQuery* const> users,
                    Span span) {
    std::vector<std::string> steps;
    steps.reserve(users.size());
    for (const PersistentQuery* query : users) {
        steps.push_back(how_to_end(*query));
    }
    if (!steps.empty()) {
        throw SqlError(span, concat(name, " cannot be dropped while queries use it. First ",
                                    join(steps, ", and "), ". Or add CASCADE."));
    }
}

}  // namespace weir::planning
