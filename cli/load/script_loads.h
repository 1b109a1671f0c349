#pragma once

#include <list>
#include <span>
#include <string>
#include <string_view>

#include "cli/load/load.h"

namespace weir::cli::load {

/// The files of `weir run --load`. Each is loaded just after the script creates its source, or else
/// just before the script first uses it. Whatever fails throws Error.
class ScriptLoads {
public:
    /// Opens the files. The other arguments outlive it.
    ScriptLoads(std::span<const Job> jobs, const Options& options, net::Client& client,
                Console& console);

    void before(std::string_view statement);
    void after(std::string_view statement);
    /// Loads those that the script has never named.
    void finish();

private:
    void load(const std::string& source);

    std::list<OpenJob> waiting_;
    const Options* options_;
    net::Client* client_;
    Console* console_;
};

}  // namespace weir::cli::load
