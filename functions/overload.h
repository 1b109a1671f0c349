#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "functions/function.h"
#include "functions/signature.h"

namespace weir {

namespace adapter {
class Factory;
}

enum class FunctionKind : uint8_t {
    Scalar,
    Aggregate,
    Table,
    Operator,  ///< a scalar that only SQL's own syntax calls. Equal arguments give equal results.
};

/// Gives the result's type for these types of arguments. Throws Error to refuse them.
using ResultRule = Type (*)(std::span<const Type> arguments);

/// One signature of a function, and its implementation.
struct Overload {
    Signature signature;
    std::string description;
    /// Null where the signature says it all.
    ResultRule rule = nullptr;
    std::shared_ptr<const adapter::Factory> factory;

    /// These throw Error if the function refuses a constant or a setting.
    std::unique_ptr<ScalarFunction> make_scalar(const CallSite& site) const;
    std::unique_ptr<AggregateFunction> make_aggregate(const CallSite& site) const;
};

/// All that has one name. Its description is that of its first overload.
struct FunctionInfo {
    std::string name;
    FunctionKind kind = FunctionKind::Scalar;
    /// As SHOW FUNCTIONS groups them: "STRING", "MATHEMATICAL".
    std::string category;
    std::vector<Overload> overloads;
};

}  // namespace weir
