#include <iostream>

#include <CLI/CLI.hpp>

#include "app/commands.h"
#include "app/files.h"
#include "app/properties.h"
#include "app/reference.h"
#include "cli/cli.h"
#include "core/text.h"
#include "server/version.h"

namespace weir {
namespace {

constexpr int usage_status = 2;

/// What the command line gives, for all commands.
struct Arguments {
    std::string path;
    cli::Options cli;
    std::vector<std::string> definitions;
    std::string output = "tabular";
    TestOptions test;
    std::string page;
};

void declare_cli(CLI::App& command, Arguments& arguments) {
    cli::Options& options = arguments.cli;
    command.add_option("URL", options.url, "The server")->capture_default_str();
    auto* execute =
        command.add_option("-e,--execute", options.execute, "Run these statements and exit");
    command.add_option("-f,--file", options.file, "Run this file and exit")->excludes(execute);
    command.add_option("-d,--define", arguments.definitions, "Define a variable")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    command.add_option("-o,--output", arguments.output, "tabular, json or csv")
        ->capture_default_str();
    command.add_option("-u,--user", options.user, "For basic authentication");
    command.add_option("-p,--password", options.password, "Asked for if -u comes without it");
    command.add_option("-c,--config-file", arguments.path, "Properties to SET at the start")
        ->type_name("FILE");
    command
        .add_option("--query-row-limit", options.limits.rows, "End push queries after so many rows")
        ->check(CLI::NonNegativeNumber);
    command
        .add_option("--query-timeout", options.limits.millis,
                    "End push queries after so many milliseconds")
        ->check(CLI::NonNegativeNumber);
}

int start_cli(Arguments& arguments) {
    for (const std::string& definition : arguments.definitions) {
        const size_t equals = definition.find('=');
        if (equals == std::string::npos || equals == 0) {
            throw CLI::ValidationError("--define takes NAME=VALUE, not " + definition);
        }
        arguments.cli.variables[definition.substr(0, equals)] = definition.substr(equals + 1);
    }
    if (equals_ignoring_case(arguments.output, "json")) {
        arguments.cli.output = cli::OutputFormat::Json;
    } else if (equals_ignoring_case(arguments.output, "csv")) {
        arguments.cli.output = cli::OutputFormat::Csv;
    } else if (!equals_ignoring_case(arguments.output, "tabular")) {
        throw CLI::ValidationError("--output takes tabular, json or csv, not " + arguments.output);
    }
    if (!arguments.path.empty()) {
        for (const Property& each : parse_properties(read_file(arguments.path), arguments.path)) {
            arguments.cli.properties.push_back({each.name, each.value, each.place});
        }
    }
    return cli::run_cli(arguments.cli);
}

void declare_test(CLI::App& command, TestOptions& options) {
    auto* paths = command.add_option("FILE", options.paths, "SQL test files, or folders of them");
    auto* sql = command.add_option("-s,--sql-file", options.sql_file,
                                   "Statements, for ksql-test-runner's form");
    command.add_option("-i,--input-file", options.input_file, "Its input records")->needs(sql);
    auto* output =
        command.add_option("-o,--output-file", options.output_file, "Its expected records");
    sql->excludes(paths)->needs(output);
    output->needs(sql);
    command.add_flag("--restarts", options.restarts,
                     "Also run each test with a restart in the middle, and with its state wiped");
    command.add_option("--only", options.only, "Run the tests whose name holds this text");
}

int print_reference(const std::string& page) {
    if (page != "settings" && page != "functions") {
        throw CLI::ValidationError("the pages are settings and functions, not " + page);
    }
    std::cout << (page == "settings" ? settings_reference() : functions_reference());
    return 0;
}

int run_command_line(int argc, char** argv) {
    Arguments arguments;
    CLI::App app("Streaming SQL over Kafka, compatible with ksqlDB.", "weir");
    app.set_version_flag("--version", "weir " + version());
    app.require_subcommand(0, 1);

    CLI::App* server = app.add_subcommand("server", "Run a server");
    server->add_option("-c,--config", arguments.path, "A Java properties file")->type_name("FILE");
    CLI::App* prompt = app.add_subcommand("cli", "Talk to a server");
    declare_cli(*prompt, arguments);
    CLI::App* run = app.add_subcommand("run", "Run a script on a temporary server");
    run->add_option("FILE", arguments.path, "The script")->required();
    CLI::App* test = app.add_subcommand("test", "Test SQL, with no broker");
    declare_test(*test, arguments.test);
    CLI::App* reference = app.add_subcommand("reference", "Print a reference page, in Markdown");
    reference->add_option("PAGE", arguments.page, "settings or functions")->required();

    try {
        app.parse(argc, argv);
        if (server->parsed()) {
            return serve(arguments.path);
        }
        if (prompt->parsed()) {
            return start_cli(arguments);
        }
        if (run->parsed()) {
            return run_script(arguments.path);
        }
        if (test->parsed()) {
            if (arguments.test.paths.empty() && arguments.test.sql_file.empty()) {
                throw CLI::RequiredError("FILE or --sql-file");
            }
            return run_tests(arguments.test);
        }
        if (reference->parsed()) {
            return print_reference(arguments.page);
        }
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : usage_status;
    }
    std::cerr << app.help();
    return usage_status;
}

}  // namespace
}  // namespace weir

int main(int argc, char** argv) {
    try {
        return weir::run_command_line(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "weir: " << error.what() << '\n';
        return 1;
    }
}
