find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
pkg_check_modules(crypt REQUIRED IMPORTED_TARGET libxcrypt)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(nghttp2 REQUIRED IMPORTED_TARGET libnghttp2)

weir_library(USES core
             LINKS Boost::headers OpenSSL::SSL PkgConfig::crypt PkgConfig::curl PkgConfig::nghttp2
                   Threads::Threads)
