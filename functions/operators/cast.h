#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/arena.h"
#include "core/value.h"

namespace weir {

/// CAST from one type to another, with all that depends on the types decided once.
class Cast {
public:
    /// Nothing if there is no such cast.
    static std::optional<Cast> between(const Type& from, const Type& to);

    /// Throws DataError for a value that the type cannot hold.
    Value operator()(Value value, Arena& arena) const {
        return value.is_null() ? value : convert_(*this, value, arena);
    }

private:
    using Convert = Value (*)(const Cast& cast, Value value, Arena& arena);

    Cast(Type from, Type to) : from_(std::move(from)), to_(std::move(to)) {}

    static Convert scalar_conversion(TypeId from, TypeId to);
    static Value convert_items(const Cast& cast, Value value, Arena& arena);
    static Value convert_fields(const Cast& cast, Value value, Arena& arena);
    bool add_part(const Type& from, const Type& to);
    bool add_fields();

    Type from_;
    Type to_;
    Convert convert_ = nullptr;
    /// For an array's elements, a map's keys and values, or each field of the new struct.
    std::vector<Cast> parts_;
    /// Where each field of the new struct stands in the old one. Past the end if it is missing.
    std::vector<size_t> sources_;
};

/// Reads any beginning of "true", "yes", "false" or "no", in any case.
std::optional<bool> parse_boolean(std::string_view text);

}  // namespace weir
