#include "cli/migrate/migrate.h"

#include <ctime>
#include <set>

#include "cli/migrate/metadata.h"
#include "cli/migrate/migration_files.h"
#include "cli/session.h"
#include "cli/statement_buffer.h"
#include "core/clock.h"
#include "core/file.h"
#include "core/plain_text.h"
#include "core/text.h"
#include "core/value_text.h"
#include "parser/parser.h"

namespace weir::cli::migrate {
namespace {

void say(std::string_view text) {
    Console(OutputFormat::Tabular).line(text);
}

int32_t version_number(const std::string& text) {
    const auto number = parse_integer(text);
    if (!number || *number < 1 || *number > max_version) {
        throw Error(concat("the metadata has '", text, "' where a version belongs."));
    }
    return static_cast<int32_t>(*number);
}

/// The last version that was applied in full, or `no_version`.
std::string migrated_version(const History& history) {
    const auto current = history.find(current_key);
    if (current == history.end()) {
        return no_version;
    }
    const VersionRow& row = current->second;
    return row.state == "MIGRATED" ? row.version : row.previous;
}

/// Follows the chain of applied versions back to the first.
void check_history(const History& history, const MigrationFiles& files) {
    std::set<std::string> seen;
    for (std::string version = migrated_version(history); version != no_version;
         version = history.at(version).previous) {
        const auto row = history.find(version);
        if (row == history.end() || row->second.state != "MIGRATED" ||
            !seen.insert(version).second) {
            throw Error(
                concat("the metadata is damaged: its chain of MIGRATED versions breaks at '",
                       version, "'."));
        }
        const auto file = files.find(version_number(version));
        if (file == files.end()) {
            throw Error(concat("version ", version, " (", row->second.name,
                               ") was applied, but its file is missing."));
        }
        if (const std::string checksum = checksum_of(read_file(file->second.path));
            checksum != row->second.checksum) {
            throw Error(concat(file->second.path,
                               " has changed since it was applied: its checksum was ",
                               row->second.checksum, ", and is ", checksum,
                               ". Restore it, and put the change into a new version."));
        }
    }
}

bool only_reads(const ast::Statement& statement) {
    return statement.as<ast::Query>() != nullptr || statement.as<ast::Print>() != nullptr ||
           statement.as<ast::Show>() != nullptr || statement.as<ast::Describe>() != nullptr ||
           statement.as<ast::Explain>() != nullptr;
}

void check_statement(std::string sql, Variables& variables) {
    try {
        sql = substitute_variables(sql, variables);
        const ast::Statement statement = parse_statement(sql);
        if (only_reads(statement) || statement.as<ast::RunScript>() != nullptr) {
            throw SqlError(
                statement.span,
                "a migration cannot hold SELECT, PRINT, SHOW, DESCRIBE, EXPLAIN or RUN SCRIPT.");
        }
        if (const auto* define = statement.as<ast::DefineVariable>(); define && define->value) {
            define_variable(variables, define->name, *define->value);
        } else if (define) {
            undefine_variable(variables, define->name);
        }
    } catch (const SqlError& error) {
        throw Error(error.render(sql));
    }
}

struct Migration {
    int32_t version = 0;
    MigrationFile file;
    std::string content;
    std::vector<StatementText> statements;
};

/// Parses the file, so that a slip in its last line does not leave it half applied.
Migration load(int32_t version, const MigrationFile& file, Variables variables) {
    Migration migration{version, file, read_file(file.path)};
    StatementBuffer buffer;
    const std::string sql = plain_text(migration.content);
    for (const std::string_view line : split(sql, '\n')) {
        std::ranges::move(buffer.add(line), std::back_inserter(migration.statements));
    }
    if (!buffer.empty()) {
        migration.statements.push_back(buffer.take());
    }
    for (const StatementText& statement : migration.statements) {
        try {
            check_statement(statement.sql, variables);
        } catch (const Error& error) {
            throw Error(concat(file.path, ": ", locate_error(error.what(), statement.line)));
        }
    }
    return migration;
}

std::vector<Migration> choose(const MigrationFiles& files, const std::string& migrated,
                              const ApplyOptions& options) {
    const int32_t last = migrated == no_version ? 0 : version_number(migrated);
    if (options.version && *options.version <= last) {
        throw Error(concat("version ", *options.version,
                           " is not newer than the last one applied, ", last, "."));
    }
    if (options.version && !files.contains(*options.version)) {
        throw Error(concat("there is no file for version ", *options.version, "."));
    }
    std::vector<Migration> chosen;
    for (const auto& [version, file] : files) {
        if (version > last && version <= options.until.value_or(max_version) &&
            version == options.version.value_or(version) && (!options.next || chosen.empty())) {
            chosen.push_back(load(version, file, options.variables));
        }
    }
    if (options.next && chosen.empty()) {
        throw Error("there is no next migration: all have been applied.");
    }
    return chosen;
}

void run(Metadata& metadata, const Migration& migration, const std::string& previous,
         const Variables& variables) {
    VersionRow row{.version = concat(migration.version),
                   .name = migration.file.name,
                   .state = "RUNNING",
                   .checksum = checksum_of(migration.content),
                   .started_on = concat(system_clock().now()),
                   .previous = previous,
                   .error_reason = not_applicable};
    metadata.write(row);
    Console console(OutputFormat::Tabular);
    // What SET and DEFINE say lasts for one file.
    Session session(metadata.make_client(), console, {.variables = variables});
    std::optional<std::string> failure;
    for (const StatementText& statement : migration.statements) {
        try {
            session.run_statement(statement.sql);
        } catch (const Error& error) {
            failure = locate_error(error.what(), statement.line);
            break;
        }
    }
    row.state = failure ? "ERROR" : "MIGRATED";
    row.completed_on = concat(system_clock().now());
    row.error_reason = failure.value_or(not_applicable);
    try {
        metadata.write(row);
    } catch (const Error& error) {
        throw Error(concat("version ", row.version,
                           failure ? " has failed (" + *failure + ")" : " was applied",
                           ", but the metadata still says RUNNING: ", error.what()));
    }
    if (failure) {
        throw Error(concat(migration.file.path, ": ", *failure,
                           "\nThe statements before this one have taken effect."));
    }
}

std::string time_text(const std::string& millis) {
    const auto number = parse_integer(millis);
    const std::time_t seconds = number.value_or(0) / 1000;
    std::tm parts{};
    if (!number || gmtime_r(&seconds, &parts) == nullptr) {
        return not_applicable;
    }
    std::string text(64, '\0');
    text.resize(std::strftime(text.data(), text.size(), "%F %T UTC", &parts));
    return text;
}

}  // namespace

void initialize_metadata(const Project& project) {
    Metadata metadata(project);
    metadata.initialize();
    say("The metadata stream and table are ready.");
    if (const std::string version = migrated_version(metadata.read()); version != no_version) {
        say(concat("Their topic has a history already, so versions up to ", version,
                   " count as applied. If that was on another server, see docs/migrations.md."));
    }
}

void destroy_metadata(const Project& project) {
    Metadata(project).destroy();
    say("The metadata stream and table are gone, with their topics.");
}

void apply(const Project& project, const ApplyOptions& options) {
    const MigrationFiles files = list_migrations(project);
    Metadata metadata(project);
    const History history = metadata.read();
    if (const auto current = history.find(current_key);
        current != history.end() && current->second.state == "RUNNING") {
        throw Error(concat("version ", current->second.version,
                           " is RUNNING. If nothing is applying it any more, set its state to "
                           "ERROR, as docs/migrations.md shows."));
    }
    check_history(history, files);
    std::string previous = migrated_version(history);
    const std::vector<Migration> migrations = choose(files, previous, options);
    for (const Migration& migration : migrations) {
        say(concat(options.dry_run ? "Would apply" : "Applying", " version ", migration.version,
                   ": ", migration.file.name));
        if (options.dry_run) {
            say(trim(migration.content));
        } else {
            run(metadata, migration, previous, options.variables);
            previous = concat(migration.version);
        }
    }
    say(concat(migrations.empty() || options.dry_run ? "Nothing was applied. " : "",
               "Current migration version: ", previous));
}

void info(const Project& project) {
    const MigrationFiles files = list_migrations(project);
    const History history = Metadata(project).read();
    std::map<int32_t, TableRow> by_version;
    for (const auto& [version, file] : files) {
        by_version[version] = {concat(version), file.name,      "PENDING",     not_applicable,
                               not_applicable,  not_applicable, not_applicable};
    }
    for (const auto& [key, row] : history) {
        if (key != current_key) {
            by_version[version_number(key)] = {
                key,
                row.name,
                row.state,
                row.previous,
                time_text(row.started_on),
                time_text(row.completed_on),
                row.error_reason.substr(0, row.error_reason.find('\n'))};
        }
    }
    std::vector<TableRow> rows;
    rows.reserve(by_version.size());
    for (auto& [version, row] : by_version) {
        rows.push_back(std::move(row));
    }
    const auto current = history.find(current_key);
    say(concat("Current migration version: ",
               current == history.end() ? no_version : current->second.version));
    Console(OutputFormat::Tabular)
        .table({{"Version", true},
                {"Name"},
                {"State"},
                {"Previous Version"},
                {"Started On"},
                {"Completed On"},
                {"Error Reason"}},
               rows);
}

void validate(const Project& project) {
    const MigrationFiles files = list_migrations(project);
    check_history(Metadata(project).read(), files);
    say("The migrations that were applied match their files.");
}

}  // namespace weir::cli::migrate
