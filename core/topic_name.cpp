#include "core/topic_name.h"

#include <algorithm>
#include <cctype>

#include "core/text.h"

namespace weir {

std::string topic_name_fault(std::string_view name) {
    constexpr size_t longest = 249;
    const bool is_plain = std::ranges::all_of(name, [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
    });
    if (is_plain && !name.empty() && name != "." && name != ".." && name.size() <= longest) {
        return {};
    }
    return concat("'", name, "' cannot name a topic, which takes up to ", longest,
                  " letters, digits, '.', '_' and '-'.");
}

bool topic_names_collide(std::string_view left, std::string_view right) {
    const auto as_metric = [](char c) { return c == '.' ? '_' : c; };
    return std::ranges::equal(left, right, {}, as_metric, as_metric);
}

}  // namespace weir
