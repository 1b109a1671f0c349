#include "functions/time/time_zone.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>

#include <absl/time/time.h>
#include <unistd.h>

#include "core/error.h"
#include "core/text.h"

namespace weir {

struct TimeZone::Region {
    std::string id;
    mutable std::once_flag loading;
    mutable absl::TimeZone rules;
    mutable bool loaded = false;
};

namespace {

using Region = TimeZone::Region;

/// The English names of a family of zones, and the region that stands for it.
struct Family {
    std::string_view region;
    int standard_minutes;
    std::string_view standard;
    std::string_view summer;
    std::string_view generic;
    std::string_view place;
    std::string_view summer_word = "Daylight";
};

// Where families share an abbreviation, text means the first.
constexpr auto families = std::to_array<Family>({
    {"America/Los_Angeles", -480, "PST", "PDT", "PT", "Pacific"},
    {"America/Denver", -420, "MST", "MDT", "MT", "Mountain"},
    {"America/Chicago", -360, "CST", "CDT", "CT", "Central"},
    {"America/New_York", -300, "EST", "EDT", "ET", "Eastern"},
    {"America/Halifax", -240, "AST", "ADT", "AT", "Atlantic"},
    {"America/St_Johns", -210, "NST", "NDT", "NT", "Newfoundland"},
    {"America/Anchorage", -540, "AKST", "AKDT", "AKT", "Alaska"},
    {"Pacific/Honolulu", -600, "HST", "HDT", "HST", "Hawaii-Aleutian"},
    {"America/Sao_Paulo", -180, "BRT", "BRST", "BRT", "Brasilia", "Summer"},
    {"America/Argentina/Buenos_Aires", -180, "ART", "ARST", "ART", "Argentina", "Summer"},
    {"America/Santiago", -240, "CLT", "CLST", "CLT", "Chile", "Summer"},
    {"America/Bogota", -300, "COT", "COST", "COT", "Colombia", "Summer"},
    {"Europe/London", 0, "GMT", "BST", "BT", "British", "Summer"},
    {"Europe/Lisbon", 0, "WET", "WEST", "WET", "Western European", "Summer"},
    {"Europe/Paris", 60, "CET", "CEST", "CET", "Central European", "Summer"},
    {"Europe/Bucharest", 120, "EET", "EEST", "EET", "Eastern European", "Summer"},
    {"Europe/Moscow", 180, "MSK", "MSD", "MT", "Moscow", "Summer"},
    {"Africa/Lagos", 60, "WAT", "WAST", "WAT", "West Africa", "Summer"},
    {"Africa/Johannesburg", 120, "SAST", "SAST", "SAT", "South Africa", "Summer"},
    {"Asia/Dubai", 240, "GST", "GDT", "GT", "Gulf"},
    {"Asia/Karachi", 300, "PKT", "PKST", "PKT", "Pakistan", "Summer"},
    {"Asia/Kolkata", 330, "IST", "IDT", "IT", "India"},
    {"Asia/Jerusalem", 120, "IST", "IDT", "IT", "Israel"},
    {"Asia/Shanghai", 480, "CST", "CDT", "CT", "China"},
    {"Asia/Hong_Kong", 480, "HKT", "HKST", "HKT", "Hong Kong", "Summer"},
    {"Asia/Singapore", 480, "SGT", "SGST", "SGT", "Singapore", "Summer"},
    {"Asia/Tokyo", 540, "JST", "JDT", "JT", "Japan"},
    {"Asia/Seoul", 540, "KST", "KDT", "KT", "Korean"},
    {"Australia/Perth", 480, "AWST", "AWDT", "WT", "Australian Western"},
    {"Australia/Adelaide", 570, "ACST", "ACDT", "CT", "Australian Central"},
    {"Australia/Sydney", 600, "AEST", "AEDT", "ET", "Australian Eastern"},
    {"Pacific/Auckland", 720, "NZST", "NZDT", "NZT", "New Zealand"},
});

/// The ids of java.util.TimeZone that are not a family's abbreviation, or mean something else.
constexpr auto short_ids = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"ACT", "Australia/Darwin"},
    {"AET", "Australia/Sydney"},
    {"AGT", "America/Buenos_Aires"},
    {"ART", "Africa/Cairo"},
    {"AST", "America/Anchorage"},
    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"},
    {"CNT", "America/St_Johns"},
    {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},
    {"IET", "America/Indiana/Indianapolis"},
    {"MIT", "Pacific/Apia"},
    {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},
    {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"},
    {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"},
});

constexpr std::string_view universal_name = "Coordinated Universal Time";
constexpr std::string_view greenwich_name = "Greenwich Mean Time";

std::string name_in(const Family& family, bool summer, TimeZone::NameStyle style) {
    switch (style) {
        case TimeZone::NameStyle::Short:
            return std::string(summer ? family.summer : family.standard);
        case TimeZone::NameStyle::GenericShort:
            return std::string(family.generic);
        case TimeZone::NameStyle::GenericLong:
            return concat(family.place, " Time");
        case TimeZone::NameStyle::Long:
            break;
    }
    if (!summer && family.standard == "GMT") {
        return std::string(greenwich_name);
    }
    return concat(family.place, ' ', summer ? family.summer_word : "Standard", " Time");
}

/// Abseil would open any path that it is given, and remembers every name that fails. So only the
/// names that the database lists ever reach it.
class Database {
public:
    using Index = std::map<std::string, const Region*, std::less<>>;

    Database() {
        const char* folder = secure_getenv("TZDIR");
        std::ifstream list(
            concat(folder == nullptr ? "/usr/share/zoneinfo" : folder, "/tzdata.zi"));
        for (std::string line; std::getline(list, line);) {
            if (line.starts_with("Z ") || line.starts_with("L ")) {
                const auto words = split(line, ' ');
                add_region(line[0] == 'Z' ? words[1] : words.back());
            }
        }
        for (const Family& family : families) {
            add_name(family.standard, family.region);
            add_name(family.summer, family.region);
            add_name(family.generic, family.region);
            add_name(name_in(family, false, TimeZone::NameStyle::Long), family.region);
            add_name(name_in(family, true, TimeZone::NameStyle::Long), family.region);
            add_name(name_in(family, false, TimeZone::NameStyle::GenericLong), family.region);
        }
        add_name(universal_name, "Etc/UTC");
        names_.erase(to_upper(greenwich_name));
        add_name(greenwich_name, "Etc/GMT");
    }

    const Region* by_id(std::string_view upper) const { return find(ids_, upper); }
    const Region* by_name(std::string_view upper) const { return find(names_, upper); }

private:
    void add_region(std::string_view id) {
        Region& region = regions_[std::string(id)];
        region.id = id;
        ids_.emplace(to_upper(id), &region);
    }

    void add_name(std::string_view name, std::string_view id) {
        if (const auto region = regions_.find(id); region != regions_.end()) {
            names_.emplace(to_upper(name), &region->second);
        }
    }

    static const Region* find(const Index& index, std::string_view key) {
        const auto entry = index.find(key);
        if (entry == index.end()) {
            return nullptr;
        }
        const Region& region = *entry->second;
        std::call_once(region.loading,
                       [&] { region.loaded = absl::LoadTimeZone(region.id, &region.rules); });
        return region.loaded ? &region : nullptr;
    }

    std::map<std::string, Region, std::less<>> regions_;
    Index ids_;
    Index names_;
};

const Database& database() {
    static const Database instance;
    return instance;
}

/// A sign and then h, hh, hhmm, hh:mm, hhmmss or hh:mm:ss.
std::optional<int> parse_offset(std::string_view text) {
    if (!text.starts_with('+') && !text.starts_with('-')) {
        return std::nullopt;
    }
    std::string digits(text.substr(1));
    if (digits.size() == 8 && digits[2] == ':' && digits[5] == ':') {
        digits.erase(5, 1).erase(2, 1);
    } else if (digits.size() == 5 && digits[2] == ':') {
        digits.erase(2, 1);
    } else if (digits.size() == 1) {
        digits.insert(0, "0");
    }
    if (digits.empty() || digits.size() > 6 || digits.size() % 2 != 0 ||
        digits.find_first_not_of("0123456789") != std::string::npos) {
        return std::nullopt;
    }
    digits.resize(6, '0');
    int offset = 0;
    for (size_t i = 0; i < digits.size(); i += 2) {
        if (digits[i] > '5') {
            return std::nullopt;
        }
        offset = (offset * 60) + ((digits[i] - '0') * 10) + (digits[i + 1] - '0');
    }
    if (offset > TimeZone::max_offset) {
        return std::nullopt;
    }
    return text[0] == '-' ? -offset : offset;
}

std::optional<TimeZone> fixed_zone(std::string_view id) {
    if (id == "Z") {
        return TimeZone();
    }
    for (const std::string_view prefix : {"UTC", "GMT", "UT", ""}) {
        if (id.starts_with(prefix) && !id.empty()) {
            const auto offset = id == prefix ? 0 : parse_offset(id.substr(prefix.size()));
            if (offset) {
                return TimeZone(*offset, prefix);
            }
        }
    }
    return std::nullopt;
}

}  // namespace

TimeZone TimeZone::named(std::string_view id) {
    if (const auto zone = fixed_zone(id)) {
        return *zone;
    }
    const auto* alias = std::ranges::find(short_ids, id, [](const auto& row) { return row.first; });
    const std::string key = to_upper(alias == short_ids.end() ? id : alias->second);
    const Region* region = database().by_id(key);
    region = region == nullptr ? database().by_name(key) : region;
    if (region == nullptr) {
        throw DataError(
            concat("unknown time zone '", id.substr(0, 100),
                   "'. Use a region such as 'Europe/Oslo', or an offset such as '+02:00'."));
    }
    return TimeZone(region);
}

TimeZone TimeZone::local() {
    static const TimeZone zone = [] {
        std::array<char, 256> link{};
        std::string_view id;
        if (const char* variable = secure_getenv("TZ")) {
            id = variable + (*variable == ':' ? 1 : 0);
        } else if (readlink("/etc/localtime", link.data(), link.size() - 1) > 0) {
            id = link.data();
        }
        constexpr std::string_view folder = "zoneinfo/";
        if (const size_t start = id.find(folder); start != std::string_view::npos) {
            id.remove_prefix(start + folder.size());
        }
        const Region* region = id.ends_with("UTC") ? nullptr : database().by_id(to_upper(id));
        return region == nullptr ? TimeZone(0, "UTC") : TimeZone(region);
    }();
    return zone;
}

std::optional<TimeZone> TimeZone::take(std::string_view& text, bool or_name) {
    constexpr size_t longest = 40;
    const std::string upper = to_upper(text.substr(0, longest));
    for (std::string_view key = upper; !key.empty(); key.remove_suffix(1)) {
        // As a name, EST follows New York into summer. As an id, it does not.
        const Region* region = or_name ? database().by_name(key) : nullptr;
        region = region == nullptr ? database().by_id(key) : region;
        if (region != nullptr) {
            text.remove_prefix(key.size());
            return TimeZone(region);
        }
    }
    return std::nullopt;
}

int TimeZone::offset_at(int64_t instant) const {
    return region_ == nullptr ? offset_ : region_->rules.At(absl::FromUnixSeconds(instant)).offset;
}

int64_t TimeZone::instant_of(int64_t wall_clock) const {
    if (region_ == nullptr) {
        return wall_clock - offset_;
    }
    return absl::ToUnixSeconds(region_->rules.At(absl::CivilSecond(1970) + wall_clock).pre);
}

std::string TimeZone::id() const {
    if (region_ != nullptr) {
        return region_->id;
    }
    if (offset_ == 0) {
        return std::string(prefix_.empty() ? "Z" : prefix_);
    }
    return concat(prefix_, offset_text(offset_));
}

std::string TimeZone::name(int64_t instant, NameStyle style) const {
    std::string abbreviation;
    if (region_ == nullptr) {
        abbreviation = id();
    } else {
        const auto moment = region_->rules.At(absl::FromUnixSeconds(instant));
        abbreviation = moment.zone_abbr;
        for (const Family& family : families) {
            const int saving = moment.offset - (family.standard_minutes * 60);
            const bool same_name = abbreviation == (saving == 0 ? family.standard : family.summer);
            if ((saving == 0 || saving == 3600) && (same_name || family.region == region_->id)) {
                return name_in(family, saving != 0, style);
            }
        }
        if (abbreviation.starts_with('+') || abbreviation.starts_with('-')) {
            return concat("GMT", offset_text(moment.offset));
        }
    }
    const bool is_long = style == NameStyle::Long || style == NameStyle::GenericLong;
    if (is_long && (abbreviation == "UTC" || abbreviation == "GMT")) {
        return std::string(abbreviation == "UTC" ? universal_name : greenwich_name);
    }
    return abbreviation;
}

std::string offset_text(int offset) {
    const int size = std::abs(offset);
    const auto two_digits = [](int number) { return concat(number / 10, number % 10); };
    return concat(offset < 0 ? '-' : '+', two_digits(size / 3600), ':', two_digits(size / 60 % 60),
                  size % 60 == 0 ? "" : concat(':', two_digits(size % 60)));
}

}  // namespace weir
