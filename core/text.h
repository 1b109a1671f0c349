#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

inline void append_text(std::string& out, std::string_view part) {
    out += part;
}

inline void append_text(std::string& out, char part) {
    out += part;
}

template <std::integral T>
void append_text(std::string& out, T part) {
    out += std::to_string(part);
}

/// Joins strings, characters and integers.
template <typename... Parts>
std::string concat(const Parts&... parts) {
    std::string out;
    (append_text(out, parts), ...);
    return out;
}

std::string join(std::span<const std::string> parts, std::string_view separator);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);

/// These three change or ignore the case of ASCII letters only.
std::string to_upper(std::string_view text);
std::string to_lower(std::string_view text);
bool equals_ignoring_case(std::string_view left, std::string_view right);

/// " Did you mean X?" for the candidate nearest to a misspelt name, or nothing if none is near.
std::string did_you_mean(std::string_view name, std::span<const std::string> candidates);

}  // namespace weir
