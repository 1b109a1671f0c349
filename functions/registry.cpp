#include "functions/registry.h"

#include <stdexcept>

#include "core/text.h"

namespace weir {

void Registry::add(FunctionKind kind, Signature signature, std::string_view description,
                   ResultRule rule, std::unique_ptr<adapter::Factory> factory) {
    FunctionInfo& function = functions_[signature.name];
    if (function.overloads.empty()) {
        function = {.name = signature.name, .kind = kind, .category = category_};
    } else if (function.kind != kind) {
        throw std::logic_error(concat(signature.name, " is declared as two kinds of function"));
    } else if (description.empty()) {
        description = function.overloads.back().description;
    }
    function.overloads.push_back({.signature = std::move(signature),
                                  .description = std::string(description),
                                  .rule = rule,
                                  .factory = std::move(factory)});
}

void Registry::alias(std::string_view name, std::string_view original) {
    FunctionInfo function = functions_.at(std::string(original));
    function.name = name;
    for (Overload& overload : function.overloads) {
        overload.signature.name = name;
    }
    functions_.emplace(name, std::move(function));
}

const FunctionInfo* Registry::find(std::string_view name) const {
    const auto found = functions_.find(name);
    return found == functions_.end() ? nullptr : &found->second;
}

std::vector<const FunctionInfo*> Registry::all() const {
    std::vector<const FunctionInfo*> functions;
    for (const auto& [name, function] : functions_) {
        if (function.kind != FunctionKind::Operator) {
            functions.push_back(&function);
        }
    }
    return functions;
}

}  // namespace weir
