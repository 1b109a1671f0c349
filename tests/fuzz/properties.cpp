#include "app/properties.h"

#include "core/error.h"
#include "core/text.h"
#include "tests/fuzz/target.h"

namespace weir {

void fuzz(std::string_view input) {
    try {
        for (const Property& property : parse_properties(input, "file")) {
            require(property.place.starts_with("file:"), "a property has its line");
        }
    } catch (const Error& error) {
        require(std::string_view(error.what()).starts_with("file"), "the error names the file");
    }
    std::vector<std::string> environment;
    for (const std::string_view line : split(input, '\n')) {
        environment.emplace_back(line);
    }
    for (const Property& property : environment_properties(environment)) {
        require(property.place.starts_with("KSQL_"), "a property has its variable");
    }
}

}  // namespace weir
