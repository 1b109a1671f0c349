#pragma once

#include <string_view>
#include <vector>

#include "rest/entity.h"
#include "server/node.h"
#include "server/session.h"

namespace weir {

/// As `Service::execute`. All of the statements are checked before the first one runs.
void execute_statements(Node& node, std::string_view sql, const PreparedRequest& request,
                        std::vector<rest::Entity>& entities);

}  // namespace weir
