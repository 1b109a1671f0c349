#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir {

struct Property {
    std::string name;
    std::string value;
    /// Where it was given, for messages: "server.properties:12", or a variable's name.
    std::string place;
};

/// Reads the text of a Java properties file, in UTF-8. Unlike Java it drops the blanks that end a
/// value, as Kafka does afterwards. Throws Error.
std::vector<Property> parse_properties(std::string_view text, std::string_view path);

/// The properties in "NAME=value" entries, as Confluent's images read them: KSQL_A_B is a.b, with
/// __ for _ and ___ for -. KSQL_OPTS holds -Dname=value words, which come last.
std::vector<Property> environment_properties(const std::vector<std::string>& environment);

}  // namespace weir
