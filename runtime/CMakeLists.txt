find_package(absl REQUIRED)

weir_library(USES planner functions formats broker state core
             LINKS absl::btree absl::flat_hash_map PkgConfig::LUA)
