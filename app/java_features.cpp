#include "app/java_features.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/error.h"
#include "core/text.h"

namespace weir {
namespace {

/// Confluent's images make a worker's configuration of the KSQL_CONNECT_ variables.
bool configures_worker(const Property& property) {
    const std::string& variable = property.place;
    // Kubernetes sets the last two for a service whose name starts with ksql-connect.
    return variable.starts_with("KSQL_CONNECT_") && variable != "KSQL_CONNECT_URL" &&
           variable.find("_SERVICE_") == std::string::npos &&
           !property.value.starts_with("tcp://") && variable.find("_TCP_") == std::string::npos;
}

std::vector<std::string> jars_in(const std::string& folder) {
    std::vector<std::string> jars;
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator entry(folder, error), end;
         !error && entry != end; entry.increment(error)) {
        if (entry->path().extension() == ".jar") {
            jars.push_back(entry->path().filename());
        }
    }
    std::ranges::sort(jars);
    return jars;
}

}  // namespace

void refuse_java_features(const std::vector<Property>& properties) {
    std::map<std::string, Property> latest;
    for (const Property& property : properties) {
        latest[property.name] = property;
    }
    const bool loads_jars = !equals_ignoring_case(latest["ksql.udfs.enabled"].value, "false");
    std::vector<std::string> problems;
    std::vector<std::string> worker;
    for (const auto& [name, property] : latest) {
        if (property.value.empty()) {
            continue;
        }
        if (name == "ksql.connect.worker.config") {
            worker.push_back(concat(name, " (", property.place, ")"));
        } else if (configures_worker(property)) {
            worker.push_back(property.place);
        } else if (concat('.', name).ends_with(".interceptor.classes")) {
            problems.push_back(concat(
                property.place, ": weir cannot run Java interceptors, and ", name, " names ",
                property.value,
                ". If they only monitor, remove the setting and watch the queries' lag instead. If "
                "they change records, do that in a query or in the applications."));
        } else if (name == "ksql.extension.dir" && loads_jars) {
            if (const auto jars = jars_in(property.value); !jars.empty()) {
                problems.push_back(
                    concat(property.place, ": weir cannot load Java UDFs, and ", name, " holds ",
                           join(jars, ", "),
                           ". Write them in Lua, with CREATE FUNCTION, or leave the queries "
                           "that need them on ksqlDB. Then remove the setting."));
            }
        }
    }
    if (!worker.empty()) {
        problems.push_back(concat(
            "weir has no embedded Kafka Connect, which is configured by ", join(worker, ", "),
            ". Run that worker on its own, set ksql.connect.url (KSQL_KSQL_CONNECT_URL) to "
            "its address, and remove these."));
    }
    if (!problems.empty()) {
        throw Error(join(problems, "\n"));
    }
}

}  // namespace weir
