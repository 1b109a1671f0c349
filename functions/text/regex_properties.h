#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// What to put between brackets for Java's \p{name}. Nothing for a name that cannot be a property;
/// whether a script exists is left to the engine. `unicode` widens the POSIX classes, as (?U) does.
std::optional<std::string> regex_property(std::string_view name, bool unicode);

}  // namespace weir
