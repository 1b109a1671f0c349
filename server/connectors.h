#pragma once

#include "parser/ast.h"
#include "rest/entity.h"
#include "server/node.h"

// Passes statements about connectors on to Kafka Connect, which alone keeps them.
namespace weir {

bool is_about_connectors(const ast::Statement& statement);

/// Throws SqlError for what can be refused without asking Connect.
void check_connector_statement(const Settings& server, const ast::Statement& statement);

/// Throws Error with Connect's own message, or Unavailable if it does not answer.
rest::Entity run_connector_statement(Node& node, const ast::Statement& statement);

}  // namespace weir
