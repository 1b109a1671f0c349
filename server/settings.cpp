#include "server/settings.h"

#include <vector>

#include "broker/settings.h"
#include "core/text.h"
#include "formats/settings.h"
#include "net/tls_options.h"

namespace weir {

std::optional<std::string> unused_setting_warning(std::string_view name) {
    if (Setting::find(name) != nullptr || is_kafka_client_setting(name)) {
        return std::nullopt;
    }
    for (const std::string_view prefix :
         {setting::registry_prefix, std::string_view("ksql.connect.")}) {
        if (name.starts_with(prefix) && net::is_tls_setting(name.substr(prefix.size()))) {
            return std::nullopt;
        }
    }
    constexpr std::string_view optional_prefix = "ksql.streams.";
    std::vector<std::string> names;
    for (const Setting* setting : Setting::all()) {
        std::string_view known = setting->info().name;
        if (known.starts_with(optional_prefix) && !name.starts_with(optional_prefix)) {
            known.remove_prefix(optional_prefix.size());
        }
        // Names share long prefixes, so a much longer or shorter one is near only by accident.
        if (known.size() + 2 >= name.size() && name.size() + 2 >= known.size()) {
            names.emplace_back(known);
        }
    }
    return concat("The setting ", name, " means nothing to weir, and is ignored.",
                  did_you_mean(name, names));
}

}  // namespace weir
