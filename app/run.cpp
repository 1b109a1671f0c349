#include "app/commands.h"
#include "app/scratch.h"
#include "cli/cli.h"
#include "core/log.h"
#include "rest/api.h"
#include "server/server.h"

namespace weir {

int run_script(const std::string& path, const std::vector<cli::load::Job>& jobs,
               const cli::load::Options& options) {
    const Scratch scratch;
    logging::set_level(logging::Level::Warn);
    const auto server = open_server(scratch.settings(), {.follows = false});
    server->start();
    const auto api = rest::make_api(*server);
    return cli::run_file(*api, path, jobs, options, [&] { server->sync(); });
}

}  // namespace weir
