find_package(absl REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(REGEX REQUIRED IMPORTED_TARGET re2 libpcre2-8)

weir_library(USES core LINKS absl::time OpenSSL::Crypto PkgConfig::REGEX simdjson::simdjson)
