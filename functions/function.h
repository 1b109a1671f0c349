#pragma once

#include <bit>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>

#include "core/arena.h"
#include "core/bytes.h"
#include "core/settings.h"
#include "core/type.h"
#include "core/value.h"

// What a function is at run time. To declare one, see functions/registry.h.
namespace weir {

/// One call in a statement, as the instance that will serve it sees it. The spans and the settings
/// last only while the instance is being made. What a constant points to outlives the instance.
struct CallSite {
    /// The arguments' types, after their implicit casts. A lambda has the type of its body.
    std::span<const Type> types;
    /// For each argument, its value if that is the same for every row.
    std::span<const std::optional<Value>> constants;
    Type result;
    const Settings& settings;
};

/// An instance of a function. It serves one call site, on one thread at a time.
class Function {
public:
    Function() = default;
    Function(const Function&) = delete;
    Function& operator=(const Function&) = delete;
    virtual ~Function() = default;
};

/// Also a table function, which returns its rows as an array, or NULL for none.
class ScalarFunction : public Function {
public:
    /// The result may point into the arena, or wherever the arguments point. Throws DataError.
    virtual Value call(Row arguments, Arena& arena) = 0;
};

/// Works on states in the caller's memory, each of `state_size` bytes and aligned to 8. A state
/// owns all that it holds, and is not moved between `initialize` and `destroy`.
class AggregateFunction : public Function {
public:
    virtual size_t state_size() const = 0;
    virtual void initialize(void* state) = 0;
    virtual void destroy(void* state) = 0;

    /// `arguments` are all of the call's, constants and NULLs included. Throws DataError.
    virtual void add(void* state, const Value* arguments) = 0;
    /// Takes back an earlier `add`. Only if `is_removable`.
    virtual void remove(void* state, const Value* arguments) = 0;
    /// Adds the rows of `other`, which count as the later ones.
    virtual void merge(void* state, const void* other) = 0;
    /// As `merge`, for two sessions: their rows came through this function in any order.
    virtual void interleave(void* state, const void* other) = 0;
    /// The result points into the arena, never into the state.
    virtual Value result(const void* state, Arena& arena) = 0;

    /// These bytes are stored, so their layout never changes.
    virtual void save(const void* state, Bytes& out) = 0;
    /// Fills a state that was just initialized, and reads exactly what `save` wrote.
    virtual void load(void* state, ByteReader& in) = 0;

    /// Roughly what the state holds on the heap, for the memory budget.
    virtual size_t heap_bytes(const void* state) const = 0;
    virtual bool is_removable() const = 0;
    /// Whether rows may be combined into partial states before a repartition.
    virtual bool is_combinable() const = 0;
    /// Whether any order of the same rows gives the same result, but for rounding.
    virtual bool is_commutative() const { return false; }
};

/// A SQL lambda, as the function that takes it sees it.
class Lambda {
public:
    Lambda() = default;
    Lambda(const Lambda&) = delete;
    Lambda& operator=(const Lambda&) = delete;
    virtual ~Lambda() = default;

    /// Called as `lambda({key, value}, arena)`. Throws DataError.
    virtual Value operator()(std::initializer_list<Value> arguments, Arena& arena) = 0;

    /// Among a call's arguments, a lambda travels as its address.
    Value as_argument() { return Value::bigint(std::bit_cast<int64_t>(this)); }
    static Lambda& from_argument(Value value) { return *std::bit_cast<Lambda*>(value.as_int()); }
};

}  // namespace weir
