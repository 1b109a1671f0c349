#include "rest/permissions.h"

#include <algorithm>
#include <array>
#include <string>

#include "core/text.h"

namespace weir::rest {

bool changes_nothing(const net::Request& head) {
    // A list of what is harmless, so that a new route is closed to readers until it is named here.
    static constexpr auto posts = std::to_array<std::string_view>(
        {"/query", "/query-stream", "/ksql", "/close-query", "/sync"});
    std::string_view path = head.path;
    path.remove_suffix(path.ends_with('/') ? 1 : 0);
    return head.method == "GET" || head.method == "HEAD" ||
           (head.method == "POST" && std::ranges::find(posts, path) != posts.end());
}

bool is_security_setting(std::string_view name) {
    static constexpr auto parts =
        std::to_array<std::string_view>({".ssl.", ".sasl.", ".security.", ".auth.",
                                         ".authentication.", ".access.control.", ".secret."});
    const std::string dotted = concat('.', to_lower(name), '.');
    return std::ranges::any_of(parts,
                               [&](auto part) { return dotted.find(part) != std::string::npos; });
}

}  // namespace weir::rest
