find_package(absl REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(REGEX REQUIRED IMPORTED_TARGET re2 libpcre2-8)
# The C++ build throws its errors. The C build's longjmp would skip our destructors.
pkg_search_module(LUA REQUIRED IMPORTED_TARGET GLOBAL lua5.4-c++ lua-c++)

weir_library(USES core
             LINKS absl::time OpenSSL::Crypto PkgConfig::LUA PkgConfig::REGEX simdjson::simdjson
             TEST_LINKS PkgConfig::LUA)
