#pragma once

#include <string>
#include <string_view>

namespace weir {

/// A file of SQL as Windows may have saved it, made the same as a clean one: UTF-8 with no
/// byte-order mark, and LF for CRLF, also inside string literals. UTF-16 is known by its mark.
std::string plain_text(std::string_view saved);

}  // namespace weir
