#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "net/request.h"

// The commands of `weir migrate`, which work on ksql-migrations' files and metadata. Each prints
// what it does, and throws Error if it fails.
namespace weir::cli::migrate {

struct Project {
    /// The path of ksql-migrations.properties, and what it holds.
    std::string config_path;
    std::map<std::string, std::string> config;
    /// Sent with each request.
    net::Fields headers;

    /// The fallback is for an empty value too.
    std::string setting(const std::string& name, const std::string& fallback = {}) const {
        const auto found = config.find(name);
        return found == config.end() || found->second.empty() ? fallback : found->second;
    }
};

/// A file's name has six digits for it.
constexpr int32_t max_version = 999'999;

/// With none of the first three, every pending version is applied.
struct ApplyOptions {
    bool next = false;
    std::optional<int32_t> until;
    std::optional<int32_t> version;
    bool dry_run = false;
    std::map<std::string, std::string> variables;
};

void new_project(const std::string& folder, const std::string& url);
/// Without a version, it takes the one after the highest.
void create(const Project& project, const std::string& description, std::optional<int32_t> version);
void initialize_metadata(const Project& project);
void apply(const Project& project, const ApplyOptions& options);
void info(const Project& project);
void validate(const Project& project);
void destroy_metadata(const Project& project);

}  // namespace weir::cli::migrate
