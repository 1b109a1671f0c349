#include "server/read_only.h"

#include "rest/service.h"

namespace weir {
namespace {

template <typename... Kinds>
bool is_one_of(const ast::Statement& statement) {
    return (... || (statement.as<Kinds>() != nullptr));
}

}  // namespace

void require_read_only(const ast::Statement& statement) {
    // A list of what is harmless, so that a new statement is closed to readers until it is here.
    if (!is_one_of<ast::Query, ast::Print, ast::Show, ast::Describe, ast::Explain, ast::SetProperty,
                   ast::DefineVariable, ast::AssertTopic, ast::AssertSchema>(statement)) {
        throw rest::StatementError(rest::ErrorCode::Forbidden,
                                   "a read-only user may run only SELECT, PRINT, SHOW, DESCRIBE, "
                                   "EXPLAIN, ASSERT, SET and DEFINE.");
    }
}

}  // namespace weir
