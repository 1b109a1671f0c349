find_package(spdlog REQUIRED)

weir_library(LINKS spdlog::spdlog Threads::Threads)
