#include "functions/overload.h"

#include "functions/adapter.h"

namespace weir {
namespace {

template <typename Kind>
std::unique_ptr<Kind> as(std::unique_ptr<Function> function) {
    if (dynamic_cast<Kind*>(function.get()) == nullptr) {
        throw std::logic_error("a function is called as one of another kind");
    }
    return std::unique_ptr<Kind>(static_cast<Kind*>(function.release()));
}

}  // namespace

std::unique_ptr<ScalarFunction> Overload::make_scalar(const CallSite& site) const {
    return as<ScalarFunction>(factory->make(site));
}

std::unique_ptr<AggregateFunction> Overload::make_aggregate(const CallSite& site) const {
    return as<AggregateFunction>(factory->make(site));
}

}  // namespace weir
