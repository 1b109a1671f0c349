#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "core/value_codec.h"
#include "functions/families.h"
#include "functions/registry.h"

namespace weir {
namespace {

constexpr unsigned index_bits = 14;
constexpr size_t register_count = size_t{1} << index_bits;
constexpr unsigned highest_rank = 64 - index_bits + 1;
/// So many hashes take the room of the sketch.
constexpr size_t most_exact = register_count / sizeof(uint64_t);

/// The finalizer of SplitMix64, which maps no two numbers to the same.
uint64_t mix(uint64_t bits) {
    bits += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31U);
}

uint64_t hash_bytes(BytesView bytes) {
    uint64_t hash = mix(bytes.size());
    for (; !bytes.empty(); bytes.remove_prefix(std::min<size_t>(8, bytes.size()))) {
        uint64_t word = 0;
        for (const char byte : bytes.substr(0, 8)) {
            word = word << 8U | static_cast<uint8_t>(byte);
        }
        hash = mix(hash ^ word);
    }
    return hash;
}

/// The hashes are stored, so this never changes, whatever `hash_value` does.
uint64_t stored_hash(Value value, Bytes& scratch) {
    switch (value.kind()) {
        case TypeId::Integer:
        case TypeId::Bigint:
            return mix(static_cast<uint64_t>(value.as_int()));
        case TypeId::String:
        case TypeId::Bytes:
            return hash_bytes(value.as_bytes());
        default:
            scratch.clear();
            put_key(scratch, {&value, 1});
            return hash_bytes(scratch);
    }
}

/// The correction for empty registers in Ertl's estimator, which needs no table of biases.
double sigma(double empty_share) {
    double sum = empty_share;
    for (int doubling = 0; doubling < 32; ++doubling) {
        empty_share *= empty_share;
        sum += std::ldexp(empty_share, doubling);
    }
    return sum;
}

/// A sorted set of 64-bit hashes that turns into a HyperLogLog sketch when it grows too large.
/// The state depends only on the set of values, not on their order or on how they were merged.
class CountDistinct {
public:
    struct State {
        std::vector<uint64_t> hashes;
        std::vector<uint8_t> registers;
    };
    static constexpr bool combinable = true;
    static constexpr bool commutative = true;

    void add(State& state, const Value* row) {
        if (!row[0].is_null()) {
            insert(state, stored_hash(row[0], scratch_));
        }
    }

    static void merge(State& state, const State& other) {
        for (const uint64_t hash : other.hashes) {
            insert(state, hash);
        }
        if (!other.registers.empty()) {
            start_sketch(state);
            std::ranges::transform(
                state.registers, other.registers, state.registers.begin(),
                [](uint8_t left, uint8_t right) { return std::max(left, right); });
        }
    }

    static Value result(const State& state, Arena& /*arena*/) {
        if (state.registers.empty()) {
            return Value::bigint(std::ssize(state.hashes));
        }
        std::array<uint32_t, 256> with_rank{};
        for (const uint8_t rank : state.registers) {
            ++with_rank[rank];
        }
        constexpr auto m = static_cast<double>(register_count);
        double sum = 0;
        for (unsigned rank = highest_rank; rank > 0; --rank) {
            sum = (sum + with_rank[rank]) / 2;
        }
        const double estimate =
            m * m / (2 * std::numbers::ln2 * (sum + (m * sigma(with_rank[0] / m))));
        return Value::bigint(std::llround(std::clamp(estimate, double{most_exact + 1}, 1e18)));
    }

    static void save(const State& state, Bytes& out) {
        put_varint(out, state.registers.empty() ? state.hashes.size() : most_exact + 1);
        for (const uint64_t hash : state.hashes) {
            put_big_endian(out, hash);
        }
        out.append(state.registers.begin(), state.registers.end());
    }

    static void load(State& state, ByteReader& in) {
        const uint64_t count = in.varint();
        if (count > most_exact) {
            const BytesView registers = in.take(register_count);
            state.registers.assign(registers.begin(), registers.end());
        } else {
            state.hashes.resize(count);
            std::ranges::generate(state.hashes, [&] { return in.big_endian(); });
        }
    }

    static size_t heap_bytes(const State& state) {
        return (state.hashes.capacity() * sizeof(uint64_t)) + state.registers.capacity();
    }

private:
    static void insert(State& state, uint64_t hash) {
        if (!state.registers.empty()) {
            mark(state, hash);
            return;
        }
        const auto place = std::ranges::lower_bound(state.hashes, hash);
        if (place == state.hashes.end() || *place != hash) {
            state.hashes.insert(place, hash);
        }
        if (state.hashes.size() > most_exact) {
            start_sketch(state);
        }
    }

    static void mark(State& state, uint64_t hash) {
        const int zeros = std::countl_zero(hash << index_bits | uint64_t{1} << (index_bits - 1));
        uint8_t& rank = state.registers[hash >> (64 - index_bits)];
        rank = std::max(rank, static_cast<uint8_t>(zeros + 1));
    }

    static void start_sketch(State& state) {
        state.registers.resize(register_count);
        for (const uint64_t hash : std::exchange(state.hashes, {})) {
            mark(state, hash);
        }
    }

    Bytes scratch_;
};

}  // namespace

void register_count_distinct(Registry& registry) {
    registry.aggregate<CountDistinct>(
        "COUNT_DISTINCT(value ANY) -> BIGINT",
        "The number of different values that are not NULL. It is exact up to 2,048. Past that it "
        "is an estimate from a sketch of 16 KB, with a standard error of 0.8%.");
}

}  // namespace weir
