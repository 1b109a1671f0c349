#pragma once

#include <map>
#include <string>
#include <string_view>

namespace weir {

/// A Java regular expression, rewritten for other engines with its flags and classes spelled out.
struct RegexTranslation {
    /// For PCRE2.
    std::string backtracking;
    /// For RE2. Empty if RE2 could give another result than Java.
    std::string linear;
    /// `linear` holds only for a text that does not end in a line break.
    bool tests_end = false;
    size_t group_count = 0;
    std::map<std::string, size_t, std::less<>> group_names;
};

/// Throws DataError.
RegexTranslation translate_regex(std::string_view pattern);

}  // namespace weir
