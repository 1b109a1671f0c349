#include "cli/cli.h"

#include <iostream>
#include <sstream>

#include <unistd.h>

#include "cli/hidden_typing.h"
#include "cli/prompt.h"
#include "cli/session.h"
#include "core/text.h"

namespace weir::cli {
namespace {

int exit_status_of(Console& console, const std::function<void()>& work) {
    constexpr int as_if_by_sigint = 130;
    try {
        work();
        return 0;
    } catch (const Interrupted& error) {
        console.problem(error.what());
        return as_if_by_sigint;
    } catch (const Error& error) {
        console.problem(error.what());
        return 1;
    }
}

}  // namespace

int run_cli(const Options& options) {
    Console console(options.output);
    return exit_status_of(console, [&] {
        net::ClientOptions login{.user = options.user, .password = options.password.value_or("")};
        if (!options.user.empty() && !options.password) {
            login.password = ask_password(options.user);
        }
        Session session(
            net::make_http_client(options.url, login), console,
            {.url = options.url, .variables = options.variables, .limits = options.limits});
        // So that a wrong URL is not blamed on the script's first line.
        const std::string version = session.server_version();
        for (const ConfiguredProperty& property : options.properties) {
            session.configure(property);
        }
        if (options.execute) {
            std::istringstream input(*options.execute);
            session.run_script(input);
        } else if (options.file) {
            session.run_file(*options.file);
        } else if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
            session.run_script(std::cin);
        } else {
            console.line(concat("Connected to ", version, ". Type help for help."));
            run_prompt(session, console);
        }
    });
}

int run_file(net::Handler& handler, const std::string& path,
             const std::function<void()>& before_query) {
    Console console(OutputFormat::Tabular);
    return exit_status_of(console, [&] {
        Session(net::make_local_client(handler), console,
                {.queries_end = true, .before_query = before_query})
            .run_file(path);
    });
}

}  // namespace weir::cli
