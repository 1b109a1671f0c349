#include "core/settings.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/error.h"
#include "core/text.h"

namespace weir {
namespace {

constinit const Setting* last_declared = nullptr;

std::optional<int64_t> parse_number(std::string_view text) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string checked(const Setting& setting, std::string_view value) {
    const SettingInfo& info = setting.info();
    const auto refuse = [&](const std::string& allowed) {
        return Error(concat("the setting ", info.name, " takes ", allowed, ", not '", value, "'"));
    };
    if (setting.kind() == SettingKind::Number) {
        const auto number = parse_number(trim(value));
        if (!number || *number < info.minimum || *number > info.maximum) {
            const bool bounded = info.maximum != std::numeric_limits<int64_t>::max();
            throw refuse(concat("a whole number from ", info.minimum,
                                bounded ? concat(" to ", info.maximum) : " up"));
        }
        return std::to_string(*number);
    }
    const std::string_view choices =
        setting.kind() == SettingKind::Flag ? "true|false" : info.choices;
    if (choices.empty()) {
        return std::string(value);
    }
    const auto words = split(choices, '|');
    std::string word = to_lower(trim(value));
    if (std::ranges::find(words, word) == words.end()) {
        throw refuse(join(std::vector<std::string>(words.begin(), words.end()), " or "));
    }
    return word;
}

}  // namespace

Setting::Setting(SettingKind kind, const SettingInfo& info) noexcept
    : kind_(kind), info_(info), next_(last_declared) {
    last_declared = this;
}

std::vector<const Setting*> Setting::all() {
    std::vector<const Setting*> settings;
    for (const Setting* setting = last_declared; setting != nullptr; setting = setting->next_) {
        settings.push_back(setting);
    }
    std::ranges::sort(settings, {}, [](const Setting* setting) { return setting->info_.name; });
    return settings;
}

const Setting* Setting::find(std::string_view name) {
    const auto bare = [](std::string_view full) {
        for (const std::string_view prefix : {"ksql.streams.", "consumer."}) {
            full.remove_prefix(full.starts_with(prefix) ? prefix.size() : 0);
        }
        return full;
    };
    const Setting* setting = last_declared;
    while (setting != nullptr && bare(setting->info_.name) != bare(name)) {
        setting = setting->next_;
    }
    return setting;
}

void Settings::set(std::string_view name, std::string_view value) {
    if (const Setting* setting = Setting::find(name)) {
        given_.insert_or_assign(std::string(setting->info().name), checked(*setting, value));
    } else {
        given_.insert_or_assign(std::string(name), std::string(value));
    }
}

Settings Settings::with(const Settings& overrides) const {
    Settings merged = overrides;
    merged.given_.insert(given_.begin(), given_.end());
    return merged;
}

bool Settings::is_set(const Setting& setting) const {
    return given_.contains(setting.info().name);
}

std::string Settings::text(const Setting& setting) const {
    const auto found = given_.find(setting.info().name);
    return found == given_.end() ? std::string(setting.info().fallback) : found->second;
}

int64_t Settings::number(const Setting& setting) const {
    return parse_number(text(setting)).value_or(0);
}

bool Settings::flag(const Setting& setting) const {
    return text(setting) == "true";
}

}  // namespace weir
