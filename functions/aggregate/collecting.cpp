#include <algorithm>
#include <limits>

#include "core/error.h"
#include "core/value_codec.h"
#include "functions/aggregate/value_counts.h"
#include "functions/families.h"
#include "functions/registry.h"
#include "functions/settings.h"

namespace weir {
namespace {

constexpr size_t no_limit = std::numeric_limits<size_t>::max();

size_t limit_of(const CallSite& site, const Setting& setting) {
    const int64_t limit = site.settings.number(setting);
    return limit < 0 ? no_limit : static_cast<size_t>(limit);
}

/// Keeps the values encoded, so that adding, merging and saving only copy bytes.
class CollectList {
public:
    struct State {
        Bytes encoded;
        size_t count = 0;
    };
    static constexpr bool combinable = true;

    explicit CollectList(const CallSite& site)
        : limit_(limit_of(site, setting::collect_list_limit)) {}

    void add(State& state, const Value* row) const {
        if (state.count < limit_) {
            put_value(state.encoded, row[0]);
            ++state.count;
        }
    }

    void remove(State& state, const Value* row) {
        scratch_.reset();
        BytesView last_match;
        for (ByteReader in(state.encoded); !in.empty();) {
            const BytesView rest = in.rest();
            if (equal_values(read_value(in, scratch_), row[0])) {
                last_match = rest.substr(0, rest.size() - in.rest().size());
            }
        }
        if (!last_match.empty()) {
            state.encoded.erase(static_cast<size_t>(last_match.data() - state.encoded.data()),
                                last_match.size());
            --state.count;
        }
    }

    void merge(State& state, const State& other) {
        const size_t taken = std::min(other.count, limit_ - std::min(limit_, state.count));
        size_t size = other.encoded.size();
        if (taken < other.count) {
            scratch_.reset();
            ByteReader in(other.encoded);
            for (size_t i = 0; i < taken; ++i) {
                read_value(in, scratch_);
            }
            size -= in.rest().size();
        }
        state.encoded.append(other.encoded, 0, size);
        state.count += taken;
    }

    static Value result(const State& state, Arena& arena) {
        ByteReader in(arena.copy(state.encoded));
        auto* items = arena.make_array<Value>(state.count);
        std::generate_n(items, state.count, [&] { return read_value(in, arena); });
        return Value::array({items, state.count});
    }

    static void save(const State& state, Bytes& out) {
        put_varint(out, state.count);
        put_sized(out, state.encoded);
    }

    static void load(State& state, ByteReader& in) {
        state.count = in.varint();
        state.encoded = in.sized();
        if (state.count > state.encoded.size()) {
            throw StorageError("the state of COLLECT_LIST is damaged");
        }
    }

    static size_t heap_bytes(const State& state) { return state.encoded.capacity(); }

private:
    size_t limit_;
    Arena scratch_;
};

/// What the aggregates over a ValueCounts share.
class Counting {
public:
    using State = ValueCounts;

    explicit Counting(size_t limit, bool skips_null = false)
        : limit_(limit), skips_null_(skips_null) {}

    void add(State& state, const Value* row) const {
        if (!skips_null_ || !row[0].is_null()) {
            state.add(row[0], 1, limit_);
        }
    }

    void merge(State& state, const State& other) const {
        for (const ValueCounts::Entry& entry : other.entries()) {
            state.add(entry.value.get(), entry.count, limit_);
        }
    }

    static void save(const State& state, Bytes& out) { state.save(out); }
    static void load(State& state, ByteReader& in) { state.load(in); }
    static size_t heap_bytes(const State& state) { return state.heap_bytes(); }

private:
    size_t limit_;
    bool skips_null_;
};

struct CollectSet : Counting {
    static constexpr bool combinable = true;

    explicit CollectSet(const CallSite& site)
        : Counting(limit_of(site, setting::collect_set_limit)) {}

    static Value result(const State& state, Arena& arena) {
        auto* items = arena.make_array<Value>(state.entries().size());
        std::ranges::transform(state.entries(), items,
                               [&](const auto& entry) { return entry.value.get().copy_to(arena); });
        return Value::array({items, state.entries().size()});
    }
};

struct Histogram : Counting {
    // A full partial state would drop rows that the whole still has room to count.
    static constexpr bool combinable = false;

    Histogram() : Counting(1000, /*skips_null=*/true) {}

    static void remove(State& state, const Value* row) { state.remove(row[0]); }

    static Value result(const State& state, Arena& arena) {
        auto* pairs = arena.make_array<Value>(2 * state.entries().size());
        size_t size = 0;
        for (const ValueCounts::Entry& entry : state.entries()) {
            pairs[size++] = entry.value.get().copy_to(arena);
            pairs[size++] = Value::bigint(entry.count);
        }
        return Value::map({pairs, size});
    }
};

struct Attribute : Counting {
    static constexpr bool combinable = true;

    Attribute() : Counting(no_limit) {}

    static void remove(State& state, const Value* row) { state.remove(row[0]); }

    static Value result(const State& state, Arena& arena) {
        return state.entries().size() == 1 ? state.entries()[0].value.get().copy_to(arena)
                                           : Value();
    }
};

}  // namespace

void register_collecting_aggregates(Registry& registry) {
    registry.aggregate<CollectList>("COLLECT_LIST(value T) -> ARRAY<T>",
                                    "All the values, NULLs included, in the order of arrival, up "
                                    "to `ksql.functions.collect_list.limit`.");
    registry.aggregate<CollectSet>("COLLECT_SET(value T) -> ARRAY<T>",
                                   "The different values, NULL included, in the order of arrival, "
                                   "up to `ksql.functions.collect_set.limit`.");
    registry.aggregate<Histogram>(
        "HISTOGRAM(value STRING) -> MAP<STRING, BIGINT>",
        "How often each string occurs. Only the first 1,000 different strings are counted.");
    registry.aggregate<Attribute>(
        "ATTR(value T) -> T",
        "The value that all rows of the group share, or NULL if they differ.");
}

}  // namespace weir
