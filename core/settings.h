#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

enum class SettingScope : uint8_t {
    Server,  ///< in the configuration file and the environment only
    Query,   ///< also through SET and a request's properties
};

struct SettingInfo {
    /// A Kafka Streams setting is declared with "ksql.streams.", and is also found without it.
    std::string_view name;
    std::string_view fallback;
    std::string_view help;
    SettingScope scope = SettingScope::Server;
    /// The allowed words in lower case, separated by '|'. Empty allows any text.
    std::string_view choices;
    int64_t minimum = 0;
    int64_t maximum = std::numeric_limits<int64_t>::max();
};

enum class SettingKind : uint8_t { Text, Number, Flag };

/// Declares a setting. Each is an `inline const` in the `settings.h` of the folder that reads it,
/// and is known from then on to SET, SHOW PROPERTIES and the settings reference.
class Setting {
public:
    Setting(SettingKind kind, const SettingInfo& info) noexcept;
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;

    SettingKind kind() const { return kind_; }
    const SettingInfo& info() const { return info_; }

    /// Every declared setting, by name.
    static std::vector<const Setting*> all();
    /// Null for a name that means nothing to weir.
    static const Setting* find(std::string_view name);

private:
    SettingKind kind_;
    SettingInfo info_;
    const Setting* next_;
};

/// The values given for settings, each under its declared name. Names that are not declared are
/// kept as they came, since some are meant for the Kafka client.
class Settings {
public:
    /// Throws Error, with the name and the allowed values, if the value does not fit.
    void set(std::string_view name, std::string_view value);
    /// These settings, with those of `overrides` in their place.
    Settings with(const Settings& overrides) const;

    bool is_set(const Setting& setting) const;
    /// A choice or a flag comes in lower case.
    std::string text(const Setting& setting) const;
    int64_t number(const Setting& setting) const;
    bool flag(const Setting& setting) const;

    const std::map<std::string, std::string, std::less<>>& given() const { return given_; }

private:
    std::map<std::string, std::string, std::less<>> given_;
};

namespace setting {

inline const Setting service_id(
    SettingKind::Text, {.name = "ksql.service.id",
                        .fallback = "default_",
                        .help = "Servers with the same id on one Kafka share their statements."});

}  // namespace setting
}  // namespace weir
