find_package(absl REQUIRED)

weir_library(USES core LINKS absl::flat_hash_map)
