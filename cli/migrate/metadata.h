#pragma once

#include <map>
#include <memory>
#include <string>

#include "cli/migrate/migrate.h"
#include "net/client.h"

namespace weir::cli::migrate {

/// The key under which the latest attempt is stored a second time.
constexpr const char* current_key = "CURRENT";
/// What the first migration has for `previous`.
constexpr const char* no_version = "<none>";
constexpr const char* not_applicable = "N/A";

/// A row of the metadata, in which every column is a STRING.
struct VersionRow {
    std::string version;
    std::string name;
    /// "RUNNING", "MIGRATED" or "ERROR".
    std::string state;
    std::string checksum;
    /// Milliseconds since 1970.
    std::string started_on;
    std::string completed_on;
    std::string previous;
    std::string error_reason;
};

/// By version, and under `current_key`.
using History = std::map<std::string, VersionRow>;

/// The stream and the table in which ksql-migrations records what it has applied.
class Metadata {
public:
    explicit Metadata(const Project& project);

    /// To the project's server, with its credentials and headers.
    std::unique_ptr<net::Client> make_client() const;

    void initialize();
    void destroy();

    History read();
    /// Under its version, and as the current one.
    void write(const VersionRow& row);

private:
    /// The reply's body.
    std::string execute(const std::string& sql);
    void read_into(History& history, const std::string& source);

    const Project& project_;
    std::string stream_;
    std::string table_;
    std::unique_ptr<net::Client> client_;
};

}  // namespace weir::cli::migrate
