find_package(absl REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)

weir_library(USES core net parser formats
             LINKS absl::time nlohmann_json::nlohmann_json OpenSSL::Crypto simdjson::simdjson
                   PkgConfig::edit ZLIB::ZLIB)
