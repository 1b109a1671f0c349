#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parser/ast.h"

namespace weir::planning {

/// A statement's WITH properties. Each getter throws SqlError for a value of the wrong kind.
class WithClause {
public:
    /// Refuses a property that is not `allowed`. Errors about an absent one point at `fallback`.
    WithClause(const std::vector<ast::Property>& properties,
               const std::vector<std::string>& allowed, Span fallback);

    bool has(std::string_view name) const { return find(name) != nullptr; }
    /// Of the property's value.
    Span span(std::string_view name) const;

    std::optional<std::string> text(std::string_view name) const;
    /// In milliseconds, from a string such as '7 DAYS'.
    std::optional<int64_t> duration(std::string_view name) const;
    /// These two also take their value in quotes.
    std::optional<int64_t> number(std::string_view name, int64_t lowest, int64_t highest) const;
    std::optional<bool> flag(std::string_view name) const;

private:
    const ast::Property* find(std::string_view name) const;

    const std::vector<ast::Property>& properties_;
    Span fallback_;
};

}  // namespace weir::planning
