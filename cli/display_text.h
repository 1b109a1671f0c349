#pragma once

#include <cstddef>
#include <span>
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

/// Printable text in at most `width` columns, ending in an ellipsis if some of it is left out.
std::string shorten(std::string_view text, size_t width);

/// Printable words in aligned columns, on lines of at most `width` where they allow.
std::string in_columns(std::span<const std::string> words, size_t width);

/// "1 row", "1,200 rows".
std::string counted(size_t count, std::string_view noun);

}  // namespace weir::cli
