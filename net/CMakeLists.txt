find_package(Boost 1.81 CONFIG REQUIRED)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)

weir_library(USES core LINKS Boost::headers PkgConfig::curl Threads::Threads)
