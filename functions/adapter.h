#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "functions/function.h"

// Turns a C++ lambda or struct into a Function. functions/registry.h tells how they are written.
namespace weir {

struct Blob {
    BytesView bytes;
};

struct Decimal {
    Value value;
};

struct Date {
    int64_t days = 0;
};

struct Time {
    int64_t millis = 0;
};

struct Timestamp {
    int64_t millis = 0;
};

/// The length of MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS.
struct IntervalUnit {
    int64_t millis = 0;
};

/// All the remaining arguments, NULLs included.
struct Rest {
    Row values;
};

namespace adapter {

/// How a C++ type stands for a SQL one.
template <typename T>
struct Sql;

#define WEIR_SQL_TYPE(Cpp, sql_name, from_value, to_value)     \
    template <>                                                \
    struct Sql<Cpp> {                                          \
        static constexpr std::string_view name = sql_name;     \
        static Cpp read(Value value) { return from_value; }    \
        static Value write(Cpp x, Arena&) { return to_value; } \
    }

WEIR_SQL_TYPE(bool, "BOOLEAN", value.as_bool(), Value::boolean(x));
WEIR_SQL_TYPE(int32_t, "INTEGER", static_cast<int32_t>(value.as_int()), Value::integer(x));
WEIR_SQL_TYPE(int64_t, "BIGINT", value.as_int(), Value::bigint(x));
WEIR_SQL_TYPE(double, "DOUBLE", value.as_double(), Value::real(x));
WEIR_SQL_TYPE(std::string_view, "STRING", value.as_bytes(), Value::string(x));
WEIR_SQL_TYPE(Blob, "BYTES", Blob{value.as_bytes()}, Value::bytes(x.bytes));
WEIR_SQL_TYPE(Decimal, "DECIMAL", Decimal{value}, x.value);
WEIR_SQL_TYPE(Date, "DATE", Date{value.as_int()}, Value::date(x.days));
WEIR_SQL_TYPE(Time, "TIME", Time{value.as_int()}, Value::time(x.millis));
WEIR_SQL_TYPE(Timestamp, "TIMESTAMP", Timestamp{value.as_int()}, Value::timestamp(x.millis));
WEIR_SQL_TYPE(IntervalUnit, "UNIT", IntervalUnit{value.as_int()}, Value::bigint(x.millis));
WEIR_SQL_TYPE(Row, "ARRAY<ANY>", value.items(), Value::array(x));
WEIR_SQL_TYPE(Value, "ANY", value, x);

#undef WEIR_SQL_TYPE

template <>
struct Sql<std::string> {
    static constexpr std::string_view name = "STRING";
    static Value write(const std::string& text, Arena& arena) {
        return Value::string(arena.copy(text));
    }
};

template <>
struct Sql<Lambda&> {
    static constexpr std::string_view name = "(ANY) => ANY";
    static Lambda& read(Value value) { return Lambda::from_argument(value); }
};

template <>
struct Sql<Rest> {
    static constexpr std::string_view name = "ANY...";
};

template <>
struct Sql<Arena&> {
    static constexpr std::string_view name{};
};

template <typename T>
struct Sql<std::optional<T>> {
    static constexpr std::string_view name = Sql<T>::name;
    static std::optional<T> read(Value value) {
        return value.is_null() ? std::nullopt : std::optional<T>(Sql<T>::read(value));
    }
    static Value write(const std::optional<T>& x, Arena& arena) {
        return x ? Sql<T>::write(*x, arena) : Value();
    }
};

template <typename T>
inline constexpr bool takes_null =
    std::is_same_v<T, Value> || std::is_same_v<T, Rest> || std::is_same_v<T, Arena&>;
template <typename T>
inline constexpr bool takes_null<std::optional<T>> = true;

template <typename T>
T read_argument(Row arguments, size_t index, Arena& arena) {
    if constexpr (std::is_same_v<T, Arena&>) {
        return arena;
    } else if constexpr (std::is_same_v<T, Rest>) {
        return Rest{arguments.subspan(index)};
    } else {
        return Sql<T>::read(arguments[index]);
    }
}

template <typename Body, typename Indexes, typename Result, typename... Parameters>
class Scalar;

template <typename Body, size_t... Index, typename Result, typename... Parameters>
class Scalar<Body, std::index_sequence<Index...>, Result, Parameters...> final
    : public ScalarFunction {
public:
    static constexpr std::array<std::string_view, sizeof...(Parameters)> parameters = {
        Sql<Parameters>::name...};
    static constexpr std::string_view result = Sql<Result>::name;

    explicit Scalar(Body body) : body_(std::move(body)) {}

    Value call([[maybe_unused]] Row arguments, Arena& arena) override {
        if (((!takes_null<Parameters> && arguments[Index].is_null()) || ...)) {
            return {};
        }
        return Sql<Result>::write(body_(read_argument<Parameters>(arguments, Index, arena)...),
                                  arena);
    }

private:
    Body body_;
};

// Declared only, to read the parameters off a lambda or a plain function.
template <typename Body, typename Result, typename... Parameters>
auto deduce(Result (*)(Parameters...))
    -> Scalar<Body, std::index_sequence_for<Parameters...>, Result, Parameters...>;
template <typename Body, typename Result, typename... Parameters>
auto deduce(Result (Body::*)(Parameters...))
    -> Scalar<Body, std::index_sequence_for<Parameters...>, Result, Parameters...>;
template <typename Body, typename Result, typename... Parameters>
auto deduce(Result (Body::*)(Parameters...) const)
    -> Scalar<Body, std::index_sequence_for<Parameters...>, Result, Parameters...>;

template <typename Body>
struct ScalarOf {
    using Class = decltype(deduce<Body>(&Body::operator()));
};

template <typename Body>
struct ScalarOf<Body*> {
    using Class = decltype(deduce<Body*>(std::declval<Body*>()));
};

template <typename Logic>
class Aggregate final : public AggregateFunction {
    using State = Logic::State;
    static_assert(alignof(State) <= 8);

public:
    static constexpr bool removable =
        requires(Logic logic, State state, const Value* row) { logic.remove(state, row); };

    explicit Aggregate(const CallSite& site) : logic_(make_logic(site)) {}

    size_t state_size() const override { return sizeof(State); }
    void initialize(void* state) override { new (state) State(); }
    void destroy(void* state) override { of(state).~State(); }
    void add(void* state, const Value* arguments) override { logic_.add(of(state), arguments); }
    void merge(void* state, const void* other) override { logic_.merge(of(state), of(other)); }
    void save(const void* state, Bytes& out) override { logic_.save(of(state), out); }
    void load(void* state, ByteReader& in) override { logic_.load(of(state), in); }
    bool is_removable() const override { return removable; }
    bool is_combinable() const override { return Logic::combinable; }
    bool is_commutative() const override {
        return requires { requires Logic::commutative; };
    }

    Value result(const void* state, Arena& arena) override {
        return logic_.result(of(state), arena);
    }

    void remove([[maybe_unused]] void* state, [[maybe_unused]] const Value* arguments) override {
        if constexpr (removable) {
            logic_.remove(of(state), arguments);
        } else {
            throw std::logic_error("this aggregate cannot remove a row");
        }
    }

    void interleave(void* state, const void* other) override {
        if constexpr (requires { logic_.interleave(of(state), of(other)); }) {
            logic_.interleave(of(state), of(other));
        } else {
            merge(state, other);
        }
    }

    size_t heap_bytes([[maybe_unused]] const void* state) const override {
        if constexpr (requires { logic_.heap_bytes(of(state)); }) {
            return logic_.heap_bytes(of(state));
        } else {
            return 0;
        }
    }

private:
    static Logic make_logic([[maybe_unused]] const CallSite& site) {
        if constexpr (std::is_default_constructible_v<Logic>) {
            return Logic();
        } else {
            return Logic(site);
        }
    }

    static State& of(void* state) { return *static_cast<State*>(state); }
    static const State& of(const void* state) { return *static_cast<const State*>(state); }

    Logic logic_;
};

/// Makes the instances of one overload.
class Factory {
public:
    Factory() = default;
    Factory(const Factory&) = delete;
    Factory& operator=(const Factory&) = delete;
    virtual ~Factory() = default;

    virtual std::unique_ptr<Function> make(const CallSite& site) const = 0;
};

/// `Source` is the body itself, or with `per_site` what returns the body for a CallSite.
template <typename Instance, typename Source, bool per_site>
class ScalarFactory final : public Factory {
public:
    explicit ScalarFactory(Source source) : source_(std::move(source)) {}

    // A unique_ptr of each derived class would double the time to compile a family.
    std::unique_ptr<Function> make([[maybe_unused]] const CallSite& site) const override {
        if constexpr (per_site) {
            return std::unique_ptr<Function>(new Instance(source_(site)));
        } else {
            return std::unique_ptr<Function>(new Instance(source_));
        }
    }

private:
    Source source_;
};

template <typename Logic>
class AggregateFactory final : public Factory {
public:
    std::unique_ptr<Function> make(const CallSite& site) const override {
        return std::unique_ptr<Function>(new Aggregate<Logic>(site));
    }
};

}  // namespace adapter
}  // namespace weir
