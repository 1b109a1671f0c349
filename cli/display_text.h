#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Text as a terminal shows it.
namespace weir::cli {

/// Valid UTF-8 on one line. Control characters and those that reorder text are written as in JSON,
/// so that data cannot drive the terminal.
std::string printable(std::string_view text);
/// The same, but line breaks and tabs stay.
std::string printable_lines(std::string_view text);

/// The columns that printable text takes.
size_t display_width(std::string_view text);

/// Cuts printable text into lines of at most `width` columns, after a space where there is one.
std::vector<std::string_view> wrap(std::string_view text, size_t width);

}  // namespace weir::cli
