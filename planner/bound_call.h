#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "functions/overload.h"
#include "functions/resolution.h"
#include "planner/expr.h"

namespace weir {

/// The function that a Call names, and what its instances know of the call.
class BoundCall {
public:
    /// The call's constants are copied into `arena`, which must outlive every instance.
    BoundCall(const plan::Expr& call, Arena& arena);

    FunctionKind kind() const { return kind_; }
    /// Of a built-in function.
    const Signature& signature() const { return overload_->signature; }

    /// For an argument that turns out to be the same for every row.
    void set_constant(size_t position, Value value) { constants_[position] = value; }

    /// These throw Error if the function refuses a constant or a setting.
    std::unique_ptr<ScalarFunction> make_scalar(const Settings& settings) const;
    std::unique_ptr<AggregateFunction> make_aggregate(const Settings& settings) const;

private:
    FunctionKind kind_ = FunctionKind::Scalar;
    /// One of these two is null.
    const Overload* overload_ = nullptr;
    std::shared_ptr<const Routine> routine_;
    std::vector<Type> types_;
    std::vector<std::optional<Value>> constants_;
    Type result_;
};

/// How overload resolution sees a bound argument. A unit is a BIGINT constant that has a name.
Argument as_argument(const plan::Expr& expr);

}  // namespace weir
