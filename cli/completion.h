#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace weir::cli {

/// What the server has.
struct KnownNames {
    std::set<std::string> sources;
    std::set<std::string> columns;
    std::set<std::string> functions;
    std::set<std::string> queries;
};

/// The words that start with `prefix` and may follow `before`, which is the statement so far. They
/// are in order, and in lower case if `prefix` is. A name that needs backticks has them.
std::vector<std::string> completions(const KnownNames& names, std::string_view before,
                                     std::string_view prefix);

}  // namespace weir::cli
