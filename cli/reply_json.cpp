#include "cli/reply_json.h"

#include <vector>

namespace weir::cli {

const Json& at(const Json& object, const char* name) {
    static const Json missing;
    const auto found = object.find(name);
    return found == object.end() ? missing : *found;
}

std::string text(const Json& value) {
    if (value.is_array()) {
        std::vector<std::string> parts;
        for (const Json& item : value) {
            parts.push_back(text(item));
        }
        return join(parts, ", ");
    }
    if (value.is_string()) {
        return value.get<std::string>();
    }
    return value.is_null() ? "" : value.dump();
}

std::string text(const Json& object, const char* name) {
    return text(at(object, name));
}

}  // namespace weir::cli
