#pragma once

#include <string>
#include <vector>

#include "app/properties.h"
#include "core/settings.h"
#include "net/http_server.h"

// The listeners' rules, from the settings. Each function throws Error for what does not fit.
namespace weir {

/// To ignore one of these would leave open a server that its operator believes to be closed.
void refuse_foreign_access_control(const Property& property);

net::ServerLimits request_limits(const Settings& settings);
net::AccessRules access_rules(const Settings& settings);
/// Reads the stores only if a listener is https.
net::ListenerTls listener_tls(const Settings& settings);

/// What the operator should know of who can reach the server.
std::vector<std::string> access_warnings(const Settings& settings);

}  // namespace weir
