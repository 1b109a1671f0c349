find_package(RocksDB REQUIRED)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka>=2.0)

weir_library(
    USES core state net
    LINKS RocksDB::rocksdb-shared PkgConfig::rdkafka Threads::Threads
    TEST_LINKS PkgConfig::rdkafka)
