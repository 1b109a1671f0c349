#include <algorithm>
#include <vector>

#include "core/clock.h"
#include "core/text.h"
#include "functions/aggregate/constant_count.h"
#include "functions/aggregate/owned_value.h"
#include "functions/families.h"
#include "functions/registry.h"

namespace weir {
namespace {

enum class End : uint8_t { Earliest, Latest };

struct Entry {
    /// Orders the rows of two sessions when they merge. Zero for no row.
    uint64_t arrival = 0;
    OwnedValue value;
};

/// Decides which rows count, and numbers them as they arrive.
class Arrivals {
public:
    explicit Arrivals(const CallSite& site) {
        if (site.types.size() > 1 && site.types.back().is(TypeId::Boolean)) {
            const Value ignore_nulls = site.constants.back().value_or(Value());
            keeps_null_ = !ignore_nulls.is_null() && !ignore_nulls.as_bool();
        }
    }

    bool counts(Value value) const { return keeps_null_ || !value.is_null(); }

    void fill(Entry& entry, Value value) {
        entry.arrival = ++last_;
        entry.value.set(value);
    }

    static void copy(Entry& entry, const Entry& other) {
        entry.arrival = other.arrival;
        entry.value.set(other.value.get());
    }

    static void save(const Entry& entry, Bytes& out) {
        put_varint(out, entry.arrival);
        entry.value.save(out);
    }

    void load(Entry& entry, ByteReader& in) {
        entry.arrival = in.varint();
        entry.value.load(in);
        last_ = std::max(last_, entry.arrival);
    }

private:
    bool keeps_null_ = false;
    // Starting from the clock keeps the numbers rising across restarts.
    uint64_t last_ = static_cast<uint64_t>(system_clock().now()) << 12U;
};

template <End end>
class One {
public:
    using State = Entry;
    static constexpr bool combinable = true;

    explicit One(const CallSite& site) : arrivals_(site) {}

    void add(State& state, const Value* row) {
        if (arrivals_.counts(row[0]) && (end == End::Latest || state.arrival == 0)) {
            arrivals_.fill(state, row[0]);
        }
    }

    static void merge(State& state, const State& other) {
        if (other.arrival != 0 && (end == End::Latest || state.arrival == 0)) {
            Arrivals::copy(state, other);
        }
    }

    static void interleave(State& state, const State& other) {
        const bool wins = (other.arrival > state.arrival) == (end == End::Latest);
        if (other.arrival != 0 && (wins || state.arrival == 0)) {
            Arrivals::copy(state, other);
        }
    }

    static Value result(const State& state, Arena& arena) {
        return state.value.get().copy_to(arena);
    }
    static void save(const State& state, Bytes& out) { Arrivals::save(state, out); }
    void load(State& state, ByteReader& in) { arrivals_.load(state, in); }
    static size_t heap_bytes(const State& state) { return state.value.heap_bytes(); }

private:
    Arrivals arrivals_;
};

template <End end>
class Several {
public:
    using State = std::vector<Entry>;
    static constexpr bool combinable = true;

    explicit Several(const CallSite& site)
        : arrivals_(site), n_(constant_count(site.constants[1], "n")) {}

    void add(State& state, const Value* row) {
        if (!arrivals_.counts(row[0])) {
            return;
        }
        if (state.size() < n_) {
            arrivals_.fill(state.emplace_back(), row[0]);
        } else if (end == End::Latest) {
            std::ranges::rotate(state, state.begin() + 1);
            arrivals_.fill(state.back(), row[0]);
        }
    }

    void merge(State& state, const State& other) const {
        append(state, other);
        cut(state);
    }

    void interleave(State& state, const State& other) const {
        append(state, other);
        std::ranges::sort(state, {}, &Entry::arrival);
        cut(state);
    }

    static Value result(const State& state, Arena& arena) {
        auto* items = arena.make_array<Value>(state.size());
        std::ranges::transform(
            state, items, [&](const Entry& entry) { return entry.value.get().copy_to(arena); });
        return Value::array({items, state.size()});
    }

    static void save(const State& state, Bytes& out) {
        put_varint(out, state.size());
        for (const Entry& entry : state) {
            Arrivals::save(entry, out);
        }
    }

    void load(State& state, ByteReader& in) {
        for (uint64_t left = in.varint(); left > 0; --left) {
            arrivals_.load(state.emplace_back(), in);
        }
    }

    static size_t heap_bytes(const State& state) {
        size_t bytes = state.capacity() * sizeof(Entry);
        for (const Entry& entry : state) {
            bytes += entry.value.heap_bytes();
        }
        return bytes;
    }

private:
    static void append(State& state, const State& other) {
        for (const Entry& entry : other) {
            Arrivals::copy(state.emplace_back(), entry);
        }
    }

    void cut(State& state) const {
        if (state.size() > n_) {
            const auto excess = static_cast<ptrdiff_t>(state.size() - n_);
            const auto first = end == End::Latest ? state.begin() : state.end() - excess;
            state.erase(first, first + excess);
        }
    }

    Arrivals arrivals_;
    size_t n_;
};

template <End end>
void register_end(Registry& registry, std::string_view name, std::string_view word) {
    constexpr std::string_view nulls = " NULLs are skipped unless `ignore_nulls` is false.";
    registry.aggregate<One<end>>(concat(name, "(value T) -> T"),
                                 concat("The value that arrived ", word, ".", nulls));
    registry.aggregate<One<end>>(concat(name, "(value T, ignore_nulls CONST BOOLEAN) -> T"), "");
    registry.aggregate<Several<end>>(
        concat(name, "(value T, n CONST INTEGER) -> ARRAY<T>"),
        concat("The n values that arrived ", word, ", in the order of arrival.", nulls));
    registry.aggregate<Several<end>>(
        concat(name, "(value T, n CONST INTEGER, ignore_nulls CONST BOOLEAN) -> ARRAY<T>"), "");
}

}  // namespace

void register_by_offset_aggregates(Registry& registry) {
    register_end<End::Earliest>(registry, "EARLIEST_BY_OFFSET", "first");
    register_end<End::Latest>(registry, "LATEST_BY_OFFSET", "last");
}

}  // namespace weir
