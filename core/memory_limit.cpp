#include "core/memory_limit.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>

#include <unistd.h>

#include "core/error.h"
#include "core/text.h"

namespace weir {
namespace {

constexpr size_t least_limit = size_t{64} << 20U;

/// Takes a number that is not negative off the front.
std::optional<double> take_number(std::string_view& text) {
    double number = 0;
    const auto [end, error] =
        std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
    if (error != std::errc() || !std::isfinite(number) || number < 0) {
        return std::nullopt;
    }
    text = trim({end, text.end()});
    return number;
}

/// A container often sees its own group at the mount's top, under a path that is the host's. The
/// walk upwards finds that too.
size_t lowest_limit(const std::string& mount, std::filesystem::path group, const char* file) {
    size_t lowest = SIZE_MAX;
    for (;; group = group.parent_path()) {
        size_t bytes = 0;
        // With no limit, v2 says "max".
        if (std::ifstream(mount / group.relative_path() / file) >> bytes) {
            lowest = std::min(lowest, bytes);
        }
        if (!group.has_relative_path()) {
            return lowest;
        }
    }
}

}  // namespace

std::optional<size_t> parse_size(std::string_view text) {
    text = trim(text);
    const std::optional<double> number = take_number(text);
    const std::string unit = to_lower(text);
    std::string_view rest = unit;
    int shift = 0;
    if (const size_t rank = std::string_view("kmgt").find(rest.empty() ? ' ' : rest.front());
        rank != std::string_view::npos) {
        shift = 10 * static_cast<int>(rank + 1);
        rest.remove_prefix(rest.substr(1).starts_with('i') ? 2 : 1);
    }
    if (!number || (!rest.empty() && rest != "b") || std::ldexp(*number, shift) >= 0x1p62) {
        return std::nullopt;
    }
    return static_cast<size_t>(std::ldexp(*number, shift));
}

size_t available_memory(const std::string& root) {
    auto lowest = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    const std::string mount = root + "/sys/fs/cgroup";
    std::ifstream groups(root + "/proc/self/cgroup");
    // Each line is "number:controllers:path", and v2's has no controllers.
    for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                                std::getline(groups, controllers, ':') &&
                                                std::getline(groups, path);) {
        if (controllers.empty()) {
            lowest = std::min(lowest, lowest_limit(mount, path, "memory.max"));
        } else if (std::ranges::count(split(controllers, ','), "memory") != 0) {
            lowest =
                std::min(lowest, lowest_limit(mount + "/memory", path, "memory.limit_in_bytes"));
        }
    }
    return lowest;
}

size_t chosen_memory_limit(const Settings& settings, size_t available) {
    const std::string given = settings.text(setting::memory_limit);
    std::string_view rest = trim(given);
    if (const auto percent = take_number(rest);
        percent && rest == "%" && *percent > 0 && *percent <= 100) {
        const double bytes = static_cast<double>(available) * *percent / 100;
        return std::max(static_cast<size_t>(bytes), least_limit);
    }
    const std::optional<size_t> bytes = parse_size(given);
    if (!bytes || *bytes < least_limit) {
        throw Error(concat("the setting ", setting::memory_limit.info().name,
                           " takes a size from 64MB up, such as 512MB or 2g, or a percentage "
                           "such as 75%, not '",
                           given, "'"));
    }
    return *bytes;
}

}  // namespace weir
