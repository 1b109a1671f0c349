#include "functions/lua/state_types.h"

#include "core/text.h"

namespace weir {

Type whole_type(const StateVariable& variable) {
    if (variable.kind == StateVariable::Kind::Map) {
        return Type::map(variable.key, variable.type);
    }
    return variable.kind == StateVariable::Kind::List ? Type::array(variable.type) : variable.type;
}

std::string declared_type(const StateVariable& variable) {
    if (variable.kind == StateVariable::Kind::Map) {
        return whole_type(variable).to_string();
    }
    return concat(variable.kind == StateVariable::Kind::List ? "LIST<" : "VALUE<",
                  variable.type.to_string(), ">");
}

}  // namespace weir
