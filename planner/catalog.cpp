#include "planner/catalog.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

template <typename T>
const T* find_entry(const Catalog::Entries<T>& entries, std::string_view name) {
    const auto found = entries.find(name);
    return found == entries.end() ? nullptr : found->second.get();
}

}  // namespace

Catalog::Catalog() : Catalog(Contents{}) {}

Catalog::Catalog(Contents contents)
    : contents_(std::make_shared<const Contents>(std::move(contents))) {}

const Source* Catalog::find_source(std::string_view name) const {
    return find_entry(sources(), name);
}

const Type* Catalog::find_type(std::string_view name) const {
    return find_entry(types(), name);
}

const PersistentQuery* Catalog::find_query(std::string_view id) const {
    return find_entry(queries(), id);
}

std::vector<const PersistentQuery*> Catalog::readers_of(std::string_view source) const {
    std::vector<const PersistentQuery*> readers;
    for (const auto& [id, query] : queries()) {
        if (std::ranges::find(query->sources, source) != query->sources.end()) {
            readers.push_back(query.get());
        }
    }
    return readers;
}

std::vector<const PersistentQuery*> Catalog::writers_of(std::string_view source) const {
    std::vector<const PersistentQuery*> writers;
    for (const auto& [id, query] : queries()) {
        if (query->sink == source || std::ranges::count(query->late_sinks, source) != 0) {
            writers.push_back(query.get());
        }
    }
    return writers;
}

const PersistentQuery* Catalog::query_of(std::string_view source) const {
    for (const auto& [id, query] : queries()) {
        if (query->sink == source && query->kind != PersistentQuery::Kind::Insert) {
            return query.get();
        }
    }
    return nullptr;
}

Catalog Catalog::with_source(Source source) const {
    Contents next = *contents_;
    auto& entry = next.sources[source.name];
    entry = std::make_shared<const Source>(std::move(source));
    return Catalog(std::move(next));
}

Catalog Catalog::with_type(const std::string& name, Type type) const {
    Contents next = *contents_;
    next.types[name] = std::make_shared<const Type>(std::move(type));
    return Catalog(std::move(next));
}

Catalog Catalog::with_query(PersistentQuery query) const {
    Contents next = *contents_;
    auto& entry = next.queries[query.id];
    if (!entry) {
        ++next.next_query_number;
    }
    entry = std::make_shared<const PersistentQuery>(std::move(query));
    return Catalog(std::move(next));
}

Catalog Catalog::without_source(const std::string& name) const {
    Contents next = *contents_;
    next.sources.erase(name);
    return Catalog(std::move(next));
}

Catalog Catalog::without_type(const std::string& name) const {
    Contents next = *contents_;
    next.types.erase(name);
    return Catalog(std::move(next));
}

Catalog Catalog::without_query(const std::string& id) const {
    Contents next = *contents_;
    next.queries.erase(id);
    return Catalog(std::move(next));
}

std::shared_ptr<const Routine> Catalog::find_routine(std::string_view name) const {
    const auto found = routines().find(name);
    return found == routines().end() ? nullptr : found->second;
}

Catalog Catalog::with_routine(std::shared_ptr<const Routine> routine) const {
    Contents next = *contents_;
    auto& entry = next.routines[routine->name];
    entry = std::move(routine);
    return Catalog(std::move(next));
}

Catalog Catalog::without_routine(const std::string& name) const {
    Contents next = *contents_;
    next.routines.erase(name);
    return Catalog(std::move(next));
}

}  // namespace weir
