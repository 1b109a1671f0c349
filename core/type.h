#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// The numbers are stored, so they never change.
enum class TypeId : uint8_t {
    Null = 0,  ///< the type of a bare NULL literal
    Boolean = 1,
    Integer = 2,
    Bigint = 3,
    Decimal = 4,
    Double = 5,
    String = 6,
    Bytes = 7,
    Time = 8,
    Date = 9,
    Timestamp = 10,
    Array = 11,
    Map = 12,
    Struct = 13,
};

/// "INTEGER", "ARRAY" and so on.
std::string_view type_name(TypeId id);

struct Field;

/// A SQL type. Immutable, and cheap to copy.
class Type {
public:
    Type() = default;
    /// For the types that take no parameters.
    Type(TypeId id) : id_(id) {}

    static Type decimal(int precision, int scale);
    static Type array(Type element);
    static Type map(Type key, Type value);
    static Type structure(std::vector<Field> fields);

    TypeId id() const { return id_; }
    bool is(TypeId id) const { return id_ == id; }
    bool is_numeric() const { return id_ >= TypeId::Integer && id_ <= TypeId::Double; }
    bool is_nested() const { return id_ >= TypeId::Array; }

    int precision() const { return precision_; }
    int scale() const { return scale_; }
    /// An array's elements, or a map's values.
    const Type& element() const;
    /// A map's keys.
    const Type& key() const;
    /// A struct's fields.
    std::span<const Field> fields() const;

    /// As ksqlDB prints it: "DECIMAL(9, 2)", "STRUCT<`A` INTEGER>". The parser reads it back.
    std::string to_string() const;

    bool operator==(const Type& other) const;

private:
    Type(TypeId id, std::vector<Field> children);

    TypeId id_ = TypeId::Null;
    int precision_ = 0;
    int scale_ = 0;
    std::shared_ptr<const std::vector<Field>> children_;
};

/// A column, or a field of a struct.
struct Field {
    std::string name;
    Type type;

    bool operator==(const Field&) const = default;
};

/// The name between backticks, as SQL reads it back.
std::string quote_name(std::string_view name);

}  // namespace weir
