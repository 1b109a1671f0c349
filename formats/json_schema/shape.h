#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/format_spec.h"
#include "formats/format.h"

// JSON Schema, as far as it says what type a value has. Its other constraints are not checked.
namespace weir::json_schema {

struct Member;

/// A schema with its references followed and its `allOf`s merged.
struct Shape {
    enum class Kind : uint8_t {
        Any,  ///< it names no type, or it holds itself
        Null,
        Scalar,
        Array,
        Object,
        Map,      ///< an object with any names
        Entries,  ///< a map as Kafka Connect writes it: an array of objects with `key` and `value`
        Union,
    };

    Kind kind = Kind::Any;
    Type scalar;
    bool is_nullable = false;
    /// As JSON. Empty if there is none.
    std::string default_text;
    /// An object's properties, a union's branches, or the one element of an array or a map.
    std::vector<Member> members;
};

struct Member {
    std::string name;
    Shape shape;
    bool is_required = false;
};

/// Throws Error.
Shape shape_of(const Schema& schema);

/// Nothing if SQL has no type for it. An object's members that have none are left out.
std::optional<Type> type_of(const Shape& shape);

/// The schema that ksqlDB generates for the spec's columns.
std::string schema_text(const FormatSpec& spec);

/// Writes the spec's columns as that shape lays them out. Throws Error if they do not fit it.
std::unique_ptr<Encoder> shaped_encoder(const Shape& shape, const FormatSpec& spec);

}  // namespace weir::json_schema
