#include "core/text.h"

#include <algorithm>
#include <numeric>

namespace weir {
namespace {

char upper(char c) {
    return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
}

char lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

size_t edit_distance(std::string_view left, std::string_view right) {
    std::vector<size_t> costs(right.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char c : left) {
        size_t diagonal = costs[0]++;
        for (size_t i = 1; i < costs.size(); ++i) {
            const size_t replaced = diagonal + (upper(c) == upper(right[i - 1]) ? 0 : 1);
            diagonal = costs[i];
            costs[i] = std::min({replaced, costs[i] + 1, costs[i - 1] + 1});
        }
    }
    return costs.back();
}

}  // namespace

std::string join(std::span<const std::string> parts, std::string_view separator) {
    std::string out;
    for (size_t i = 0; i < parts.size(); ++i) {
        out += i == 0 ? "" : separator;
        out += parts[i];
    }
    return out;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n\f";
    const size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string to_upper(std::string_view text) {
    std::string out(text);
    std::ranges::transform(out, out.begin(), upper);
    return out;
}

std::string to_lower(std::string_view text) {
    std::string out(text);
    std::ranges::transform(out, out.begin(), lower);
    return out;
}

bool equals_ignoring_case(std::string_view left, std::string_view right) {
    return std::ranges::equal(left, right, [](char a, char b) { return upper(a) == upper(b); });
}

std::string did_you_mean(std::string_view name, std::span<const std::string> candidates) {
    const std::string* nearest = nullptr;
    size_t least = std::clamp<size_t>(name.size() / 2, 1, 3) + 1;
    for (const std::string& candidate : candidates) {
        const size_t distance = edit_distance(name, candidate);
        if (distance < least) {
            least = distance;
            nearest = &candidate;
        }
    }
    return nearest == nullptr ? "" : concat(" Did you mean ", *nearest, "?");
}

}  // namespace weir
