#include "app/migrate.h"

#include "app/properties.h"
#include "core/error.h"
#include "core/file.h"
#include "core/text.h"

namespace weir {
namespace {

namespace migrate = cli::migrate;

migrate::Project read_project(const MigrateArguments& arguments) {
    const std::string& path = arguments.config_path;
    if (path.empty()) {
        throw Error(concat(arguments.command,
                           " needs --config-file, with the project's ksql-migrations.properties."));
    }
    migrate::Project project{.config_path = path};
    for (const Property& property : parse_properties(read_file(path), path)) {
        project.config[property.name] = property.value;
    }
    if (const std::string& headers = arguments.headers_path; !headers.empty()) {
        for (const Property& header : parse_properties(read_file(headers), headers)) {
            project.headers.emplace_back(header.name, header.value);
        }
    }
    return project;
}

}  // namespace

int run_migrate(const MigrateArguments& arguments) {
    const std::string& command = arguments.command;
    if (command == "new-project") {
        migrate::new_project(arguments.folder, arguments.url);
        return 0;
    }
    const migrate::Project project = read_project(arguments);
    if (command == "create") {
        migrate::create(project, arguments.description, arguments.version);
    } else if (command == "initialize-metadata") {
        migrate::initialize_metadata(project);
    } else if (command == "apply") {
        migrate::apply(project, arguments.apply);
    } else if (command == "info") {
        migrate::info(project);
    } else if (command == "validate") {
        migrate::validate(project);
    } else if (command == "destroy-metadata") {
        migrate::destroy_metadata(project);
    }
    return 0;
}

}  // namespace weir
