#pragma once

#include <optional>
#include <string_view>

namespace weir {

/// A character that word processors and web pages put in the place of an ASCII one.
struct Lookalike {
    std::string_view character;
    /// As Java spells it: a backslash, "u" and four digits.
    std::string_view escape;
    /// Names it, and says what to write.
    std::string_view advice;
};

/// One that the UTF-8 text holds.
std::optional<Lookalike> find_lookalike(std::string_view text);

}  // namespace weir
