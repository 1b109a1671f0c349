#pragma once

#include <map>
#include <string>

#include "core/settings.h"

namespace weir::kafka {

enum class Role : uint8_t { Admin, Consumer, Producer };

/// Under librdkafka's names.
using Properties = std::map<std::string, std::string>;

/// What the user has set for clients of one role.
Properties client_properties(const Settings& settings, Role role);

}  // namespace weir::kafka
