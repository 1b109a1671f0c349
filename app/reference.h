#pragma once

#include <string>

// The pages of docs/ that are generated from declarations.
namespace weir {

std::string settings_reference();
std::string functions_reference();

}  // namespace weir
