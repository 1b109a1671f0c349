find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)

weir_library(USES core net LINKS nlohmann_json::nlohmann_json simdjson::simdjson)
