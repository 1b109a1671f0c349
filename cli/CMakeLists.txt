find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)

weir_library(USES core net parser
             LINKS nlohmann_json::nlohmann_json OpenSSL::Crypto simdjson::simdjson PkgConfig::edit)
