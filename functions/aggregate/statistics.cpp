#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>

#include "functions/aggregate/stored_double.h"
#include "functions/families.h"
#include "functions/registry.h"

namespace weir {
namespace {

/// Keeps the squared deviations from the mean, which lose fewer digits than a sum of squares.
template <bool takes_root>
struct Spread {
    struct State {
        int64_t count = 0;
        double sum = 0;
        double deviations = 0;
    };
    static constexpr bool combinable = true;
    static constexpr bool commutative = true;

    /// What the deviations of two groups together exceed their own by.
    static double gain(const State& left, const State& right) {
        if (left.count == 0 || right.count == 0) {
            return 0;
        }
        const auto m = static_cast<double>(left.count);
        const auto n = static_cast<double>(right.count);
        const double gap = (right.sum * m) - (left.sum * n);
        return gap * gap / (m * n * (m + n));
    }

    static void add(State& state, const Value* row) {
        if (!row[0].is_null()) {
            merge(state, {.count = 1, .sum = row[0].as_double()});
        }
    }

    static void remove(State& state, const Value* row) {
        if (row[0].is_null()) {
            return;
        }
        const State single{.count = 1, .sum = row[0].as_double()};
        --state.count;
        state.sum = state.count == 0 ? 0 : state.sum - single.sum;
        state.deviations =
            state.count < 2 ? 0 : std::max(state.deviations - gain(state, single), 0.0);
    }

    static void merge(State& state, const State& other) {
        state.deviations += other.deviations + gain(state, other);
        state.sum += other.sum;
        state.count += other.count;
    }

    static Value result(const State& state, Arena& /*arena*/) {
        const double variance =
            state.count < 2 ? 0 : state.deviations / static_cast<double>(state.count - 1);
        return Value::real(takes_root ? std::sqrt(variance) : variance);
    }

    static void save(const State& state, Bytes& out) {
        put_signed(out, state.count);
        put_double(out, state.sum);
        put_double(out, state.deviations);
    }

    static void load(State& state, ByteReader& in) {
        state = {
            .count = in.signed_varint(), .sum = read_double(in), .deviations = read_double(in)};
    }
};

struct Correlation {
    /// The sums of 1, x, y, x², y² and xy.
    using State = std::array<double, 6>;
    static constexpr bool combinable = true;
    static constexpr bool commutative = true;

    static State terms(const Value* row) {
        if (row[0].is_null() || row[1].is_null()) {
            return {};
        }
        const double x = row[0].as_double();
        const double y = row[1].as_double();
        return {1, x, y, x * x, y * y, x * y};
    }

    static void add(State& state, const Value* row) { merge(state, terms(row)); }

    static void remove(State& state, const Value* row) {
        std::ranges::transform(state, terms(row), state.begin(), std::minus());
    }

    static void merge(State& state, const State& other) {
        std::ranges::transform(state, other, state.begin(), std::plus());
    }

    static Value result(const State& state, Arena& /*arena*/) {
        const auto [n, x, y, xx, yy, xy] = state;
        const double spread = ((n * xx) - (x * x)) * ((n * yy) - (y * y));
        if (n < 2 || spread <= 0) {
            return Value::real(std::numeric_limits<double>::quiet_NaN());
        }
        return Value::real(std::clamp(((n * xy) - (x * y)) / std::sqrt(spread), -1.0, 1.0));
    }

    static void save(const State& state, Bytes& out) {
        for (const double sum : state) {
            put_double(out, sum);
        }
    }

    static void load(State& state, ByteReader& in) {
        for (double& sum : state) {
            sum = read_double(in);
        }
    }
};

}  // namespace

void register_statistics_aggregates(Registry& registry) {
    registry.aggregate<Spread<true>>(
        "STDDEV_SAMPLE(value DOUBLE) -> DOUBLE",
        "The sample standard deviation of the values that are not NULL, or 0 for fewer than two.");
    registry.aggregate<Spread<false>>("STDDEV_SAMP(value DOUBLE) -> DOUBLE",
                                      "The sample variance, despite the name, as in ksqlDB. "
                                      "STDDEV_SAMPLE gives its square root.");
    registry.aggregate<Correlation>(
        "CORRELATION(x DOUBLE, y DOUBLE) -> DOUBLE",
        "Pearson's correlation coefficient over the rows that have both values. NaN for fewer than "
        "two rows, or if one side never changes.");
}

}  // namespace weir
