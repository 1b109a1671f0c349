#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planner/planner.h"

namespace weir::planning {

/// All that goes when something is dropped: the queries that use it, the streams and tables that
/// those define, and so on.
class Cascade {
public:
    explicit Cascade(const Catalog& catalog) : catalog_(catalog) {}

    void drop(const Source& source);
    void end(const PersistentQuery& query);

    const std::vector<const Source*>& sources() const { return sources_; }
    /// A sentence about all but `named` and its own query, with a blank before it, or nothing.
    std::string describe(const Source* named) const;
    /// Takes it all out of the command's catalog, and ends the queries.
    void apply(Command& command) const;

private:
    const Catalog& catalog_;
    std::vector<const Source*> sources_;
    std::vector<const PersistentQuery*> queries_;
};

/// Those that read it, write it or keep it.
std::vector<const PersistentQuery*> queries_on(const Source& source, const Catalog& catalog);

/// The statement that ends a query.
std::string how_to_end(const PersistentQuery& query);

/// For a DROP without CASCADE.
void refuse_if_used(std::string_view name, std::span<const PersistentQuery* const> users,
                    Span span);

}  // namespace weir::planning
