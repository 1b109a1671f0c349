#include "state/entry_cache.h"

#include <algorithm>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "core/text.h"

namespace weir {
namespace {

using enum EntryCache::Keeping;

class Cache : public testing::Test {
protected:
    static constexpr int64_t budget = 64 * megabyte;

    /// Reads and writes the key, as an aggregate does. True if it was cached.
    bool update(uint64_t number) {
        const Bytes key = concat(number);
        const bool was_cached = cache.read(hashed(key)) != nullptr;
        cache.write(hashed(key), Bytes(200, 'x'));
        return was_cached;
    }

    std::seed_seq seed{7};
    std::mt19937 random{seed};
    std::atomic<int64_t> free_bytes = budget;
    EntryCache cache{free_bytes};
};

TEST_F(Cache, GivesItsDirtyKeysInOrderWhateverTheyHaveInCommon) {
    for (const size_t common : {0, 5, 8, 90}) {
        for (const size_t between_scans : {1, 15, 40, 2000}) {
            std::set<Bytes> written;
            for (size_t i = 1; i <= 2000; ++i) {
                // Zeros at the end, and long stretches that agree after a first difference.
                Bytes key(common, 'c');
                key += "ab"[random() % 2];
                key.append(random() % 3 * 37, '\0');
                for (size_t left = random() % 12; left > 0; --left) {
                    key += "\0\1\xff"[random() % 3];
                }
                written.insert(key);
                cache.write(hashed(key), "");
                if (i % between_scans == 0) {
                    ASSERT_EQ(cache.unstored().size(), written.size());
                }
            }
            const StoreWrites writes = cache.commit(Cached).value_or(StoreWrites());
            EXPECT_TRUE(std::ranges::equal(writes.entries, written, {}, &CacheEntry::key))
                << common << ' ' << between_scans;
        }
    }
}

TEST(EntryList, SortsKeysWhoseCommonStartShrinksBetweenSortsAndDrops) {
    std::seed_seq seed{3};
    std::mt19937 random(seed);
    for (int round = 0; round < 200; ++round) {
        Arena memory;
        EntryList list;
        std::set<Bytes> held;
        for (size_t common = 20; common > 0; --common) {
            for (size_t left = random() % 30; left > 0; --left) {
                const Bytes key = concat(Bytes(common, '5'), random() % 1000);
                if (held.insert(key).second) {
                    auto* entry = new (memory.allocate(sizeof(CacheEntry) + key.size()))
                        CacheEntry{.key_size = static_cast<uint32_t>(key.size())};
                    copy_bytes(reinterpret_cast<char*>(entry + 1), key);
                    list.add(*entry);
                }
            }
            if (random() % 4 == 0) {
                const Bytes bound = Bytes(common, '5') + "3";
                list.drop_below(bound);
                held.erase(held.begin(), held.lower_bound(bound));
            }
            if (random() % 4 == 0) {
                std::vector<BytesView> seen;
                list.visit_in_order([&](BytesView key, auto /*value*/) { seen.push_back(key); });
                ASSERT_TRUE(std::ranges::equal(seen, held)) << round << ' ' << common;
            }
        }
    }
}

TEST_F(Cache, KeepsKeysThatComeBack) {
    constexpr uint64_t keys = 20'000;
    for (int commit = 0; commit < 15; ++commit) {
        for (int i = 0; i < 5000; ++i) {
            update(random() % keys);
        }
        cache.commit(Cached);
    }
    uint64_t cached = 0;
    for (uint64_t key = 0; key < keys; ++key) {
        cached += update(key) ? 1 : 0;
    }
    EXPECT_GT(cached, keys * 9 / 10);
}

TEST_F(Cache, StaysSmallWithPassingKeys) {
    for (uint64_t key = 0; key < 50'000; ++key) {
        update(key);
        update(key / 100 * 100);
        if (key % 1000 == 0) {
            cache.commit(Cached);
            ASSERT_LT(budget - free_bytes, 3 * megabyte) << key;
        }
    }
}

TEST_F(Cache, KeepsToItsBudgetAndLosesNoWrite) {
    constexpr int64_t little = 100 * kilobyte;
    free_bytes = little;
    for (uint64_t key = 0; key < 1000; ++key) {
        update(key);
    }
    cache.remember(hashed("from disk"), "1");
    EXPECT_EQ(cache.read(hashed("from disk")), nullptr);
    EXPECT_EQ(free_bytes, little);
    const StoreWrites writes = cache.commit(Cached).value_or(StoreWrites());
    EXPECT_EQ(free_bytes, little);
    EXPECT_EQ(cache.read(hashed("7")), nullptr);
    ASSERT_EQ(writes.entries.size(), 1000U);
    EXPECT_EQ((*writes.entries.find(BytesView("7")))->value.get(), Bytes(200, 'x'));
}

TEST_F(Cache, CountsAllThatACommitCopiesOrHolds) {
    const Bytes large(100 * kilobyte, 'x');
    cache.write(hashed("large"), large);
    cache.commit(Cached);
    cache.write(hashed("large"), std::nullopt);
    cache.write(hashed("large"), large);
    EXPECT_GE(cache.dirty_bytes(), large.size());
    cache.commit(Cached);
    cache.write(hashed("small"), "");
    EXPECT_GE(cache.commit(Nothing).value_or(StoreWrites()).bytes, large.size());
}

TEST_F(Cache, CountsAValueThatGrowsWhileItWaits) {
    cache.write(hashed("list"), Bytes(40'000, 'x'));
    ASSERT_FALSE(cache.commit(Waiting));
    cache.write(hashed("list"), Bytes(400'000, 'x'));
    EXPECT_GE(cache.commit(Cached).value_or(StoreWrites()).bytes, 400'000U);
}

TEST(KeysOfBytes, AreEqualOnlyIfEachByteIs) {
    for (size_t size = 0; size < 40; ++size) {
        const Bytes key(size, 'k');
        EXPECT_TRUE(are_equal(key, Bytes(key)));
        EXPECT_FALSE(are_equal(key, key + 'k'));
        for (size_t at = 0; at < size; ++at) {
            EXPECT_FALSE(are_equal(key, Bytes(key).replace(at, 1, "?"))) << size << ' ' << at;
        }
    }
}

}  // namespace
}  // namespace weir
