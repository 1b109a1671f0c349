#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/type.h"

namespace weir {

/// The types that a parameter takes, or that a function returns.
struct TypePattern {
    enum class Kind : uint8_t {
        Named,     ///< the type `id`. A DECIMAL has any precision, and a STRUCT any fields.
        Variable,  ///< `letter`: any type, but the same one wherever the letter stands
        Any,
        Unit,    ///< a word such as SECONDS
        Lambda,  ///< `children` are its parameters and then its result
    };

    Kind kind = Kind::Any;
    TypeId id = TypeId::Null;
    char letter = 0;
    /// Also an array's element, and a map's key and value.
    std::vector<TypePattern> children;

    std::string to_string() const;
};

struct Parameter {
    /// May be empty.
    std::string name;
    TypePattern type;
    /// Takes any number of arguments, or none.
    bool variadic = false;
    /// Takes only a literal.
    bool constant = false;
};

struct Signature {
    std::string name;
    std::vector<Parameter> parameters;
    TypePattern result;

    /// Reads a declaration, whose form functions/registry.h gives. `parameters` and `result` are
    /// the types to use where it gives none. Throws std::logic_error.
    static Signature parse(std::string_view declaration,
                           std::optional<std::span<const std::string_view>> parameters,
                           std::string_view result);

    /// "SUBSTRING(text STRING, start INTEGER)".
    std::string to_string() const;
};

}  // namespace weir
