#pragma once

#include <string_view>

#include "net/request.h"

namespace weir::rest {

/// The start of the routes by which a cluster's servers call each other.
inline constexpr std::string_view internal_routes = "/internal/";

/// Whether a read-only user may make the request. What its SQL may be is the service's to judge.
bool changes_nothing(const net::Request& head);

/// Whether a setting, known to weir or not, is about trust, logins or keys. No request may give
/// one.
bool is_security_setting(std::string_view name);

}  // namespace weir::rest
