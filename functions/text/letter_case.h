#pragma once

#include <string>
#include <string_view>

namespace weir {

/// Unicode's full mappings, as Java applies them outside Turkish and Lithuanian: "ß" becomes "SS",
/// and a sigma at the end of a word becomes "ς".
std::string upper_case(std::string_view text);
std::string lower_case(std::string_view text);

}  // namespace weir
