#pragma once

#include <map>
#include <string>
#include <string_view>

namespace weir::net {

struct JaasEntry {
    /// The login module's class, without its package.
    std::string module;
    std::map<std::string, std::string> options;
};

/// Reads `Class required name="value" ...;`. Its errors quote none of the text.
JaasEntry parse_jaas(std::string_view text);

}  // namespace weir::net
