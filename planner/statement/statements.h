#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "parser/expression_tree.h"
#include "planner/planner.h"

namespace weir::planning {

// Each is in the file named for its statement. `whole` holds the node, with its text.
Command plan_statement(const ast::CreateSource& create, const ast::Statement& whole,
                       const PlanContext& context);
Command plan_statement(const ast::CreateAsSelect& create, const ast::Statement& whole,
                       const PlanContext& context);
Command plan_statement(const ast::InsertSelect& insert, const ast::Statement& whole,
                       const PlanContext& context);
Command plan_statement(const ast::AlterSource& alter, const ast::Statement& whole,
                       const PlanContext& context);
Command plan_statement(const ast::DropSource& drop, const ast::Statement& whole,
                       const PlanContext& context);
Command plan_statement(const ast::CreateType& create, const ast::Statement& whole,
                       const PlanContext& context);
Command plan_statement(const ast::DropType& drop, const ast::Statement& whole,
                       const PlanContext& context);
Command plan_statement(const ast::CreateRoutine& create, const ast::Statement& whole,
                       const PlanContext& context);
Command plan_statement(const ast::DropRoutine& drop, const ast::Statement& whole,
                       const PlanContext& context);
Command plan_statement(const ast::ControlQuery& control, const ast::Statement& whole,
                       const PlanContext& context);

/// "stream/`CLICKS`/create" and the like.
inline std::string command_id(std::string_view entity, std::string_view name,
                              std::string_view action) {
    return concat(entity, '/', quote_name(name), '/', action);
}

/// "stream" or "table".
inline std::string_view kind_name(ast::SourceKind kind) {
    return kind == ast::SourceKind::Table ? "table" : "stream";
}

/// For `verb` STREAM or `verb` TABLE, which must name the kind that the source is.
const Source& resolve_source_of_kind(const Catalog& catalog, const ast::Name& name,
                                     ast::SourceKind kind, std::string_view verb);

/// " Did you mean X?" for a name that is not among the entries, or nothing.
template <typename T>
std::string suggest(std::string_view name, const Catalog::Entries<T>& entries) {
    std::vector<std::string> names;
    names.reserve(entries.size());
    for (const auto& [candidate, entry] : entries) {
        if (equals_ignoring_case(candidate, name)) {
            return concat(" Did you mean ", ast::name_to_sql(candidate),
                          "? A name keeps its case only between quotes.");
        }
        names.push_back(candidate);
    }
    return did_you_mean(name, names);
}

}  // namespace weir::planning
