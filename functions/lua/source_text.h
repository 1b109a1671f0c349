#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

// What can be told of a routine from its text, without running it.
namespace weir::lua {

/// Whether the name stands in the body, outside its comments and strings.
bool mentions(std::string_view body, std::string_view name);

/// The fields that the global `function` takes from its second parameter, if the text of the body
/// shows that it does nothing with it but `parameter.field`. None if it may do anything else.
std::optional<std::set<std::string>> fields_read(std::string_view body, std::string_view function);

}  // namespace weir::lua
