#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <future>
#include <map>
#include <random>
#include <thread>

#include <gtest/gtest.h>
#include <rocksdb/db.h>

#include "core/error.h"
#include "core/text.h"
#include "state/delayed_flush.h"
#include "state/open.h"
#include "state/rocks.h"
#include "tests/unit/state/full_disk.h"

namespace weir {
namespace {

namespace fs = std::filesystem;
using Entries = std::map<Bytes, Bytes>;

EntryVisitor collect(std::vector<std::pair<Bytes, Bytes>>& seen, size_t limit) {
    return [&seen, limit](BytesView key, BytesView value) {
        seen.emplace_back(key, value);
        return seen.size() < limit;
    };
}

std::vector<std::pair<Bytes, Bytes>> range_of(const Entries& entries, const Bytes& from,
                                              const Bytes& to, size_t limit) {
    std::vector<std::pair<Bytes, Bytes>> range;
    for (auto entry = entries.lower_bound(from);
         entry != entries.end() && (to.empty() || entry->first < to) && range.size() < limit;
         ++entry) {
        range.emplace_back(*entry);
    }
    return range;
}

std::optional<BytesView> value_of(const Entries& entries, const Bytes& key) {
    const auto found = entries.find(key);
    return found == entries.end() ? std::nullopt : std::optional<BytesView>(found->second);
}

class State : public testing::Test {
protected:
    void SetUp() override {
        folder = testing::TempDir() + "weir-state-XXXXXX";
        ASSERT_NE(mkdtemp(folder.data()), nullptr);
        path = folder + "/state";
        reopen();
    }

    void TearDown() override {
        database.reset();
        fs::remove_all(folder);
    }

    void reopen() {
        database.reset();
        database = open_state_database(path, {.memory_bytes = memory_bytes});
    }

    void commit(CachedStore& store, const Bytes& stamp = "", bool may_wait = false) const {
        const StoreCommit one{.store = &store, .stamp = stamp, .may_wait = may_wait};
        database->commit({&one, 1});
    }

    void fill_and_close() {
        auto store = database->open_store("totals");
        store->put("pears", "3");
        commit(*store);
        store.reset();
        database.reset();
    }

    void expect_refusal(const std::string& words) const {
        try {
            open_state_database(path);
            ADD_FAILURE() << "opened";
        } catch (const StorageError& error) {
            const std::string message = error.what();
            EXPECT_NE(message.find(words), std::string::npos) << message;
            EXPECT_NE(message.find(path), std::string::npos) << message;
        }
    }

    void write_raw(BytesView key, BytesView value) {
        database.reset();
        ASSERT_TRUE(open_rocks({.path = path}, rocks_options(1 << 20))->Put({}, key, value).ok());
    }

    std::string folder;
    std::string path;
    size_t memory_bytes = megabyte;
    std::unique_ptr<StateDatabase> database;
};

TEST_F(State, ASnapshotThatKeepsToMemoryNeverGuesses) {
    auto store = database->open_store("totals");
    // Opening a store reads its ends, so the large values give the key a block in between.
    for (const char* key : {"apples", "limes", "pears", "quinces", "rowans", "sloes"}) {
        store->put(key, Bytes(40'000, 'x'));
    }
    store->put("plums", "4");
    commit(*store);
    store.reset();
    reopen();
    store = database->open_store("totals");
    store->put("figs", "5");
    commit(*store);

    const auto snapshot = database->snapshot();
    snapshot->keep_to_memory();
    EXPECT_THROW(snapshot->get("totals", "plums"), NotInMemory);
    EXPECT_EQ(database->snapshot()->get("totals", "plums"), "4");
    EXPECT_EQ(snapshot->get("totals", "figs"), "5");
}

TEST_F(State, OnlyCommittedWritesOutliveAStore) {
    auto store = database->open_store("totals");
    store->put("apples", "1");
    store->put("pears", "2");
    store->expire_below("b");
    commit(*store, "offset 7");
    EXPECT_EQ(store->dirty_bytes(), 0U);
    store->put("pears", "3");
    EXPECT_GT(store->dirty_bytes(), 0U);
    EXPECT_THROW(database->open_store("totals"), StorageError);

    store.reset();
    reopen();
    store = database->open_store("totals");
    EXPECT_EQ(store->get("pears"), "2");
    EXPECT_EQ(store->get("apples"), std::nullopt);
    EXPECT_EQ(store->stamp(), "offset 7");
    EXPECT_EQ(store->expired_below(), "b");
}

TEST_F(State, AGrowingStoreFindsEachKeyThatItWasGiven) {
    // The first budget is too small for the store's filter to keep up.
    for (const size_t memory_bytes : {size_t{1} << 20U, size_t{32} << 20U}) {
        database.reset();
        database = open_state_database(path, {.memory_bytes = memory_bytes});
        const auto store = database->open_store(concat("totals", memory_bytes));
        const auto key = [](uint64_t number) { return concat(number * 0x9e3779b97f4a7c15U); };
        for (uint64_t i = 0; i < 15'000; ++i) {
            ASSERT_EQ(store->get(key(i)), std::nullopt) << i;
            store->put(key(i), concat(i));
            ASSERT_EQ(store->get(key(i / 2)), concat(i / 2)) << i;
            if (i % 300 == 0) {
                commit(*store);
            }
        }
    }
}

TEST_F(State, ACachedKeyThatIsWrittenAgainIsCommittedAgain) {
    auto store = database->open_store("totals");
    for (const char* count : {"1", "22", "3"}) {
        const bool was_there = store->get("pears").has_value();
        store->put("pears", count);
        EXPECT_EQ(store->rewritten_bytes() != 0, was_there);
        commit(*store);
        EXPECT_EQ(store->dirty_bytes(), 0U);
        EXPECT_EQ(database->snapshot()->get("totals", "pears"), count);
    }
    store->put("pears", "4");
    store.reset();
    EXPECT_EQ(database->open_store("totals")->get("pears"), "3");
}

TEST_F(State, WritesWithALifetimeAreReadUntilItEndsAndSurviveAClose) {
    constexpr int64_t commits = 60;
    for (const int64_t life : {0, 3, 30}) {
        const std::string name = concat("recent", life);
        auto store = database->open_store(name);
        const auto key = [](int64_t row, int64_t time) { return concat(row, '/', time); };
        const auto expect_alive = [&](int64_t now) {
            std::vector<std::pair<Bytes, Bytes>> seen;
            store->scan("17/", "170", collect(seen, SIZE_MAX));
            EXPECT_TRUE(std::ranges::is_sorted(seen));
            for (int64_t time = std::max<int64_t>(now - life, 0); time <= now; ++time) {
                EXPECT_EQ(std::ranges::count(seen, key(17, time), &std::pair<Bytes, Bytes>::first),
                          1);
                EXPECT_EQ(store->get(key(3, time)), Bytes(1000, 'x')) << life << ' ' << time;
            }
        };
        for (int64_t now = 0; now < commits; ++now) {
            for (int64_t row = 0; row < 40; ++row) {
                store->put(key(row, now), Bytes(1000, 'x'));
            }
            store->set_lifetime({.until = now, .now = now - life});
            commit(*store, concat(now));
            expect_alive(now);
        }
        store->put("uncommitted", "");
        store.reset();
        store = database->open_store(name);
        expect_alive(commits - 1);
        EXPECT_EQ(store->stamp(), concat(commits - 1));
        EXPECT_EQ(store->get("uncommitted"), std::nullopt);
        EXPECT_EQ(store->get(key(3, 1)).has_value(), life == 30);
    }
}

TEST_F(State, CommitsThatWaitAreWrittenTogetherOrLeftToTheChangelog) {
    memory_bytes = 64 * megabyte;
    reopen();
    auto store = database->open_store("totals");
    const auto update = [&](char letter, bool may_wait) {
        for (const char* key : {"apples", "pears"}) {
            store->get(key);
            store->put(key, Bytes(40'000, letter));
        }
        commit(*store, Bytes(1, letter), may_wait);
    };
    const auto readable = [&] {
        return database->snapshot()->get("totals", "pears").value_or("-").front();
    };
    update('a', false);
    update('b', true);
    update('c', true);
    EXPECT_TRUE(store->is_ahead_of_snapshots());
    EXPECT_EQ(readable(), 'a');
    commit(*store, "c", true);
    EXPECT_FALSE(store->is_ahead_of_snapshots());
    EXPECT_EQ(readable(), 'c');

    update('d', true);
    store.reset();
    store = database->open_store("totals");
    EXPECT_EQ(readable(), 'd');
    EXPECT_EQ(store->stamp(), "d");

    // The write is no longer dirty, but it has taken the place of what was committed.
    update('e', true);
    store->put("apples", "uncommitted");
    store->expire_below("b");
    store.reset();
    store = database->open_store("totals");
    EXPECT_EQ(store->get("apples"), Bytes(40'000, 'd'));
    EXPECT_EQ(readable(), 'd');
    EXPECT_EQ(store->stamp(), "d");
}

TEST_F(State, ALargeCommitIsOneFileThatFollowsAllEarlierOnes) {
    const Bytes large(9 * megabyte, 'x');
    // Their names and their numbers are in opposite orders.
    auto second = database->open_store("second");
    auto first = database->open_store("first");
    auto other = database->open_store("other");
    first->put("erased", "1");
    first->put("replaced", "1");
    commit(*first, "small");
    other->put("pears", "3");
    commit(*other);
    auto before = database->snapshot();

    first->erase("erased");
    first->put("replaced", "2");
    second->put("large", large);
    database->commit(std::to_array<StoreCommit>({{first.get(), "one"}, {second.get(), "two"}}));
    EXPECT_EQ(before->get("first", "erased"), "1");
    EXPECT_EQ(before->get("first", "replaced"), "1");
    EXPECT_EQ(before->get("second", "large"), std::nullopt);
    EXPECT_TRUE(database->snapshot()->get("second", "large") == large);

    // What a crash would leave.
    fs::copy(path, folder + "/copy", fs::copy_options::recursive);
    const auto copy = open_state_database(folder + "/copy");
    const auto after = copy->snapshot();
    EXPECT_EQ(after->get("first", "erased"), std::nullopt);
    EXPECT_EQ(after->get("first", "replaced"), "2");
    EXPECT_TRUE(after->get("second", "large") == large);
    EXPECT_EQ(after->get("other", "pears"), "3");
    EXPECT_EQ(copy->open_store("first")->stamp(), "one");
    EXPECT_EQ(copy->open_store("second")->stamp(), "two");
}

TEST_F(State, ALargeCommitThatExpiresKeysLosesThem) {
    const auto store = database->open_store("windows");
    store->put("a", "1");
    commit(*store);
    store->expire_below("b");
    store->put("c", Bytes(9 * megabyte, 'x'));
    commit(*store);
    EXPECT_EQ(database->snapshot()->get("windows", "a"), std::nullopt);
    EXPECT_TRUE(database->snapshot()->get("windows", "c").has_value());
}

TEST_F(State, ALargeCommitThatFindsTheDiskFullLeavesTheOneBefore) {
    fill_and_close();
    reopen();
    auto store = database->open_store("totals");
    store->put("pears", Bytes(9 * megabyte, 'x'));
    {
        const FullDisk full(megabyte);
        EXPECT_THROW(commit(*store, "large"), StorageError);
    }
    EXPECT_TRUE(database->has_failed());
    store.reset();
    store = database->open_store("totals");
    EXPECT_EQ(store->get("pears"), "3");
    EXPECT_EQ(store->stamp(), "");
    EXPECT_TRUE(fs::is_empty(path + "/loading"));
}

TEST_F(State, ASnapshotDoesNotMove) {
    const auto before = database->snapshot();
    const auto store = database->open_store("totals");
    store->put("pears", "1");
    commit(*store);
    const auto after = database->snapshot();
    store->put("pears", "2");
    commit(*store);
    EXPECT_EQ(before->get("totals", "pears"), std::nullopt);
    EXPECT_EQ(after->get("totals", "pears"), "1");
}

TEST_F(State, StoresAreApartAndADroppedOneComesBackEmpty) {
    constexpr size_t count = 300;  // past the numbers that fit one byte
    for (size_t i = 0; i < count; ++i) {
        const auto store = database->open_store(concat("s", i));
        store->put("", concat(i));
        store->put("\xff\xff", concat(i));
        commit(*store, "stamp");
    }
    database->drop_store("s126");
    database->drop_store("never made");
    EXPECT_EQ(database->store_names().size(), count - 1);
    for (size_t i = 0; i < count; ++i) {
        const auto store = database->open_store(concat("s", i));
        std::vector<std::pair<Bytes, Bytes>> seen;
        store->scan("", "", collect(seen, 10));
        EXPECT_EQ(seen.size(), i == 126 ? 0U : 2U) << i;
        EXPECT_EQ(store->stamp(), i == 126 ? "" : "stamp");
    }
}

TEST_F(State, ADroppedStoreLeavesTheDisk) {
    const auto file_bytes = [&] {
        uintmax_t bytes = 0;
        for (const auto& file : fs::directory_iterator(path)) {
            std::error_code gone;
            const uintmax_t size = file.file_size(gone);
            bytes += !gone && file.path().extension() == ".sst" ? size : 0;
        }
        return bytes;
    };
    for (const std::string name : {"before", "dropped", "after"}) {
        const auto store = database->open_store(name);
        for (int i = 0; i < (name == "dropped" ? 5000 : 1); ++i) {
            store->put(concat(i), concat(std::hash<std::string>()(concat(i))));
        }
        commit(*store, "stamp");
    }
    reopen();
    const uintmax_t full = file_bytes();
    database->drop_store("dropped");
    database.reset();
    database = open_state_database(path, {.flush_delay_ms = 1});
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (file_bytes() > full / 10 && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::yield();
    }
    EXPECT_LE(file_bytes(), full / 10);
    EXPECT_TRUE(database->open_store("before")->get("0"));
    EXPECT_TRUE(database->open_store("after")->get("0"));
}

TEST_F(State, AVisitorMayReadTheStore) {
    const auto store = database->open_store("totals");
    store->put("a", "1");
    store->put("b", "2");
    commit(*store);
    store->put("c", "3");
    Bytes seen;
    store->scan("", "", [&](BytesView outer, BytesView) {
        store->scan(outer, "", [&](BytesView inner, BytesView) {
            seen += store->get(inner).value_or("?");
            return true;
        });
        return true;
    });
    EXPECT_EQ(seen, "123233");
}

TEST_F(State, RefusesAFolderInUse) {
    expect_refusal("another server is using");
}

TEST_F(State, RefusesANewerFormat) {
    write_raw(BytesView("\0v", 2), "\x02");
    expect_refusal("format version 2");
}

TEST_F(State, RefusesAnotherProgramsDatabase) {
    write_raw("key", "value");
    expect_refusal("not weir's state");
}

TEST_F(State, EmptiesAFolderThatIsTooDamagedToOpen) {
    for (const std::string_view current : {"MANIFEST-999999\n", "rubbish", ""}) {
        fill_and_close();
        std::ofstream(path + "/CURRENT") << current;
        if (current.empty()) {
            fs::remove(path + "/CURRENT");
        }
        std::ofstream(path + "/notes.txt") << "not RocksDB's";
        reopen();
        EXPECT_TRUE(database->store_names().empty());
        EXPECT_TRUE(fs::exists(path + "/notes.txt"));
    }
}

TEST_F(State, EmptiesItselfOnceDamageIsFoundAndAllIsClosed) {
    auto store = database->open_store("totals");
    for (int key = 0; key < 5000; ++key) {
        store->put(concat(key), concat(std::hash<std::string>()(concat(key))));
    }
    commit(*store, "stamp");
    store.reset();
    database.reset();
    for (const auto& file : fs::directory_iterator(path)) {
        if (file.path().extension() == ".sst") {
            std::fstream(file.path()).seekp(static_cast<int64_t>(file.file_size() / 2))
                << "rubbish";
        }
    }

    reopen();
    store = database->open_store("totals");
    auto snapshot = database->snapshot();
    EXPECT_THROW(snapshot->scan("totals", "", "", [](auto, auto) { return true; }), StorageError);
    EXPECT_TRUE(database->has_failed());
    EXPECT_THROW(database->snapshot(), Unavailable);
    store.reset();
    EXPECT_THROW(database->open_store("totals"), Unavailable);
    snapshot.reset();
    EXPECT_EQ(database->open_store("totals")->stamp(), "");
    EXPECT_FALSE(database->has_failed());
}

TEST_F(State, GoesOnFromAnEarlierCommitAfterAFullDisk) {
    fill_and_close();
    reopen();
    auto store = database->open_store("totals");
    std::string message;
    try {
        const FullDisk full(100);
        for (int key = 0; key < 100'000; ++key) {
            store->put(concat(key), Bytes(10'000, 'x'));
            commit(*store);
        }
    } catch (const Error& error) {
        message = error.what();
    }
    EXPECT_NE(message.find("Free some space"), std::string::npos) << message;
    store.reset();
    store = database->open_store("totals");
    EXPECT_EQ(store->get("pears"), "3");
    commit(*store);
}

TEST_F(State, SaysWhenTheFolderCannotBeMade) {
    path += "/CURRENT/below-a-file";
    expect_refusal("cannot keep");
}

TEST(DelayedFlush, FlushesAfterAWriteAndAtTheEnd) {
    std::promise<void> flushed;
    DelayedFlush soon(std::chrono::milliseconds(1), [&] { flushed.set_value(); });
    soon.note_write();
    flushed.get_future().wait();

    int flushes = 0;
    DelayedFlush(std::chrono::hours(1), [&] { ++flushes; }).note_write();
    EXPECT_EQ(flushes, 1);
}

/// What a store should hold.
struct Model {
    Entries entries;
    std::map<Bytes, std::optional<Bytes>> dirty;
    Bytes bound;

    void write(const Bytes& key, const std::optional<Bytes>& value) {
        if (key < bound) {
            return;
        }
        dirty[key] = value;
        if (value) {
            entries[key] = *value;
        } else {
            entries.erase(key);
        }
    }

    void expire_below(const Bytes& key) {
        bound = std::max(bound, key);
        entries.erase(entries.begin(), entries.lower_bound(bound));
        dirty.erase(dirty.begin(), dirty.lower_bound(bound));
    }
};

class StateProperty : public State, public testing::WithParamInterface<unsigned> {
protected:
    size_t below(size_t limit) { return random() % limit; }

    /// Keys drift upwards, as keys that start with a time do.
    Bytes key_near(size_t step) {
        Bytes key(1, static_cast<char>((step / 40) + below(40)));
        return key.append(below(3), "\0a\xff"[below(3)]);
    }

    void check_reads(CachedStore& store, size_t step) {
        const Bytes key = key_near(step);
        const Bytes to = below(4) == 0 ? Bytes() : key_near(step);
        const size_t limit = 1 + below(30);
        ASSERT_EQ(store.get(key), value_of(model.entries, key));
        std::vector<std::pair<Bytes, Bytes>> seen;
        store.scan(key, to, collect(seen, limit));
        ASSERT_EQ(seen, range_of(model.entries, key, to, limit));
    }

    void check_commit(CachedStore& store) {
        decltype(model.dirty) dirty;
        store.visit_dirty([&](BytesView key, auto value) { dirty.emplace(key, value); });
        ASSERT_EQ(dirty, model.dirty);
        const bool may_wait = below(8) != 0;
        commit(store, "", may_wait);
        model.dirty.clear();
        committed = model;
        ASSERT_TRUE(may_wait || !store.is_ahead_of_snapshots());
        readable = store.is_ahead_of_snapshots() ? readable : committed;
        waits += store.is_ahead_of_snapshots() ? 1 : 0;

        std::vector<std::pair<Bytes, Bytes>> seen;
        database->snapshot()->scan("model", "", "", collect(seen, SIZE_MAX));
        ASSERT_EQ(seen, range_of(readable.entries, "", "", SIZE_MAX));
    }

    std::mt19937 random{GetParam()};
    Model model;
    Model committed;
    Model readable;
    int waits = 0;
};

TEST_P(StateProperty, BehavesAsAMap) {
    // Commits wait only in a cache that has room.
    memory_bytes = GetParam() % 2 == 0 ? 64 * megabyte : megabyte;
    reopen();
    auto store = database->open_store("model");
    for (size_t step = 0; step < 8000 && !HasFatalFailure(); ++step) {
        const Bytes key = key_near(step);
        const size_t choice = below(1000);
        if (choice < 400) {
            // Some values are large, so that memtables flush and the cache overflows.
            const Bytes value(below(10) == 0 ? below(30'000) : below(20), static_cast<char>(step));
            // No other write or single read has such a key.
            const Bytes own_key = key + "+" + std::to_string(step);
            if (below(8) == 0) {
                store->add(own_key, value);
                model.write(own_key, value);
            } else {
                store->put(key, value);
                model.write(key, value);
            }
        } else if (choice < 500) {
            store->erase(key);
            model.write(key, std::nullopt);
        } else if (choice < 960) {
            check_reads(*store, step);
        } else if (choice < 965) {
            store->expire_below(key);
            model.expire_below(key);
        } else if (choice < 998) {
            check_commit(*store);
        } else {
            model = committed = readable =
                store->dirty_bytes() == 0 && model.bound == committed.bound ? committed : readable;
            store.reset();
            reopen();
            store = database->open_store("model");
        }
    }
    EXPECT_TRUE(waits > 20 || memory_bytes == megabyte) << waits;
}

INSTANTIATE_TEST_SUITE_P(Seeds, StateProperty, testing::Values(1, 2, 3, 4));

}  // namespace
}  // namespace weir
