find_package(RocksDB REQUIRED)
find_package(absl REQUIRED)

weir_library(USES core
    LINKS RocksDB::rocksdb-shared absl::btree absl::flat_hash_map Threads::Threads
    TEST_LINKS RocksDB::rocksdb-shared)
