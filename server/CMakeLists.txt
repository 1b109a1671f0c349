find_package(nlohmann_json REQUIRED)
pkg_check_modules(RE2 REQUIRED re2)

weir_library(
    USES core parser net state functions formats broker rest planner runtime
    LINKS nlohmann_json::nlohmann_json ${RE2_LINK_LIBRARIES})
set_source_files_properties(version.cpp PROPERTIES
    COMPILE_DEFINITIONS WEIR_VERSION="${PROJECT_VERSION}")
