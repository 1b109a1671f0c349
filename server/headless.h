#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/node.h"
#include "server/session.h"

// Headless mode. The file says what should exist, and the command log what does. At each start the
// difference is logged as ordinary commands, so state and positions are kept as for any query.
namespace weir {

struct QueriesFile {
    std::string path;
    std::string sql;
    /// Without SET, DEFINE and their opposites, which are in each statement's session.
    std::vector<PreparedStatement> statements;
};

/// None unless the server is headless. Throws Error, with the line, for a statement that cannot be
/// parsed or has no place in such a file.
std::optional<QueriesFile> read_queries_file(const Settings& settings);

/// Makes the deployment what the file says, before any query runs. If planning refuses a part, it
/// throws Error and has changed nothing.
void deploy_queries_file(Node& node, const QueriesFile& file);

/// Each failed query with its error, or nothing.
std::string failed_queries(Node& node);

}  // namespace weir
