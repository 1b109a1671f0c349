#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/settings.h"

namespace weir {

/// A number of bytes, such as 512MB, 2g, 1.5 GiB or 1048576. Units are powers of 1024, as for Java
/// and Docker.
std::optional<size_t> parse_size(std::string_view text);

/// The lowest limit among this process's cgroup (v1 or v2) and those above it, or the machine's
/// memory if that is less. `root` goes before /proc and /sys.
size_t available_memory(const std::string& root = "");

/// What `weir.memory.limit` comes to. Throws Error if it is no size, or too small to run in.
size_t chosen_memory_limit(const Settings& settings, size_t available);

namespace setting {

inline const Setting memory_limit(
    SettingKind::Text,
    {.name = "weir.memory.limit",
     .fallback = "75%",
     .help = "The most memory that the server uses: a size such as `512MB` or `2g`, or a "
             "percentage of the container's limit, or else of the machine's memory. State that "
             "does not fit is read from disk."});

}  // namespace setting
}  // namespace weir
