#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/settings.h"
#include "parser/ast.h"
#include "parser/script.h"
#include "rest/service.h"

namespace weir {

/// The settings and variables in force at one statement of a request.
struct Session {
    /// What the request has set, of the settings that a query may change.
    Settings overrides;
    /// The server's, with `overrides` in their place.
    Settings settings;
    Variables variables;
};

struct PreparedStatement {
    /// With its variables replaced. Its spans count from its own start.
    ast::Statement statement;
    std::shared_ptr<const Session> session;
    /// Where it stood in the request.
    Span origin;
    /// Of a SET that means nothing to weir.
    std::optional<std::string> warning;
};

struct PreparedRequest {
    std::vector<PreparedStatement> statements;
    /// One for each of the request's properties that means nothing to weir.
    std::vector<std::string> warnings;
};

/// Parses a request, and carries out its SET, UNSET, DEFINE and UNDEFINE. Throws Error.
PreparedRequest prepare_request(const rest::SqlRequest& request, const Settings& server);

/// An error in the statement that stood at `origin`, with lines and columns counted in `sql`.
std::string render_in_request(const SqlError& error, std::string_view sql, Span origin,
                              const std::string& statement);

/// For a catch block. Throws the current exception again, as a StatementError if the statement is
/// at fault, with lines and columns counted in the request's `sql`.
[[noreturn]] void blame_statement(std::string_view sql, Span origin, const std::string& statement);

}  // namespace weir
