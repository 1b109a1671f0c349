#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "functions/adapter.h"
#include "functions/overload.h"

namespace weir {

/// The functions, by name. Once it is filled, any thread may read it.
///
/// Each call below declares one overload. Its `declaration` says what the C++ types cannot:
///
///     "LEN"
///     "SUBSTRING(text, start, length)"
///     "COALESCE(first T, others T...) -> T"
///     "TRANSFORM(array ARRAY<T>, mapper (T) => U) -> ARRAY<U>"
///     "TOPK(value T, others ANY..., k CONST INTEGER) -> ARRAY<ANY>"
///
/// Names are in lower case. A type is a SQL type, a capital letter (any type, the same wherever the
/// letter stands), ANY, UNIT or a lambda. DECIMAL and STRUCT stand for all of their kind. One
/// parameter may end in "...". CONST asks for a literal. A result of DECIMAL is the type of the
/// first decimal argument, unless a `rule` gives the type. An empty description repeats the last.
///
/// An exact match is chosen first: a fixed list before "...", and then the fewest letters. Failing
/// that, arguments are widened along INTEGER, BIGINT, DECIMAL, DOUBLE before the function sees
/// them.
class Registry {
public:
    /// The category of the functions that are declared from here on.
    void category(std::string_view name) { category_ = name; }

    /// `body` is a lambda or a plain function, written for one row. Each call site gets its own
    /// copy, so a mutable lambda can keep a cache. It throws DataError for a row that it refuses.
    ///
    /// It takes and returns, by value: bool, int32_t, int64_t, double, std::string_view, Blob,
    /// Decimal, Date, Time, Timestamp, IntervalUnit, and Row (the items of an array, a map or a
    /// struct; as a result, an array). A NULL for any of these gives NULL without a call. A Value
    /// or a std::optional of one of them may be NULL. It may also return a std::string, which is
    /// copied; any other result points to an argument, the arena or static memory. It may also take
    /// a Lambda&, then Rest, and last an Arena&.
    template <typename Body>
    void scalar(std::string_view declaration, std::string_view description, const Body& body,
                ResultRule rule = nullptr) {
        add_body<std::decay_t<Body>, false>(FunctionKind::Scalar, declaration, description, body,
                                            rule);
    }

    /// `make` takes a `const CallSite&` and returns a body, which need not be copyable. It also
    /// runs when a statement is checked, and may throw Error to refuse that.
    template <typename Make>
    void scalar_per_site(std::string_view declaration, std::string_view description, Make make,
                         ResultRule rule = nullptr) {
        add_body<BodyOf<Make>, true>(FunctionKind::Scalar, declaration, description, make, rule);
    }

    /// As `scalar`, but the body returns the rows as an array. The declaration's result is the type
    /// of one row: "EXPLODE(array ARRAY<T>) -> T".
    template <typename Body>
    void table(std::string_view declaration, std::string_view description, Body body,
               ResultRule rule = nullptr) {
        add_body<Body, false>(FunctionKind::Table, declaration, description, body, rule);
    }

    /// As `scalar` and `scalar_per_site`, for what only the binder calls.
    template <typename Body>
    void op(std::string_view declaration, Body body, ResultRule rule = nullptr) {
        add_body<Body, false>(FunctionKind::Operator, declaration, "", body, rule);
    }
    template <typename Make>
    void op_per_site(std::string_view declaration, Make make, ResultRule rule = nullptr) {
        add_body<BodyOf<Make>, true>(FunctionKind::Operator, declaration, "", make, rule);
    }

    /// The declaration gives every type. AggregateFunction has the contract of each method, and
    /// they may be static. `commutative`, `remove`, `interleave` and `heap_bytes` may be left out.
    /// A struct that has no default constructor is made from the `const CallSite&`.
    ///
    ///     struct Count {
    ///         using State = int64_t;
    ///         static constexpr bool combinable = true;
    ///         static constexpr bool commutative = true;
    ///         void add(State& state, const Value* arguments);
    ///         void remove(State& state, const Value* arguments);
    ///         void merge(State& state, const State& other);
    ///         Value result(const State& state, Arena& arena);
    ///         void save(const State& state, Bytes& out);
    ///         void load(State& state, ByteReader& in);
    ///         size_t heap_bytes(const State& state) const;
    ///     };
    ///
    /// COUNT(*) calls COUNT with no arguments, and COUNT(DISTINCT x) calls COUNT_DISTINCT(x).
    template <typename Logic>
    void aggregate(std::string_view declaration, std::string_view description,
                   ResultRule rule = nullptr) {
        add(FunctionKind::Aggregate, Signature::parse(declaration, std::nullopt, ""), description,
            rule, std::unique_ptr<adapter::Factory>(new adapter::AggregateFactory<Logic>()));
    }

    /// A second name for all the overloads that `original` has by now.
    void alias(std::string_view name, std::string_view original);

    /// `name` is in upper case. Null if there is no such function.
    const FunctionInfo* find(std::string_view name) const;
    /// By name, without the operators.
    std::vector<const FunctionInfo*> all() const;

private:
    template <typename Make>
    using BodyOf = std::invoke_result_t<const Make&, const CallSite&>;

    template <typename Body, bool per_site, typename Source>
    void add_body(FunctionKind kind, std::string_view declaration, std::string_view description,
                  const Source& source, ResultRule rule) {
        using Instance = adapter::ScalarOf<Body>::Class;
        using Factory = adapter::ScalarFactory<Instance, std::decay_t<Source>, per_site>;
        add(kind, Signature::parse(declaration, Instance::parameters, Instance::result),
            description, rule, std::unique_ptr<adapter::Factory>(new Factory(source)));
    }

    void add(FunctionKind kind, Signature signature, std::string_view description, ResultRule rule,
             std::unique_ptr<adapter::Factory> factory);

    std::map<std::string, FunctionInfo, std::less<>> functions_;
    std::string category_ = "OTHER";
};

}  // namespace weir
