find_package(absl REQUIRED)
find_package(nlohmann_json REQUIRED)
# Only its parser is used. The whole shared library would take 2 MB of every idle server.
find_library(PROTOBUF NAMES libprotobuf.a protobuf REQUIRED)

weir_library(USES core net LINKS absl::flat_hash_map nlohmann_json::nlohmann_json ${PROTOBUF})
