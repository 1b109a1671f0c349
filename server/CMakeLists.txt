find_package(nlohmann_json REQUIRED)

weir_library(
    USES core parser state functions formats broker rest planner runtime
    LINKS nlohmann_json::nlohmann_json)
set_source_files_properties(version.cpp PROPERTIES
    COMPILE_DEFINITIONS WEIR_VERSION="${PROJECT_VERSION}")
