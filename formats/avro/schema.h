#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/format_spec.h"

namespace weir::avro {

enum class Kind : uint8_t {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed,
    Enum,
    Array,
    Map,
    Record,
    Union,
};

/// What a number or some bytes stand for. Other logical types are just their base type.
enum class Logical : uint8_t { None, Decimal, Date, Time, Timestamp };

struct Node;

/// A record's field, or a union's branch under the name that Kafka Connect gives it.
struct Member {
    std::string name;
    const Node* type = nullptr;
    /// As JSON.
    std::optional<std::string> fallback;
};

/// One type of a schema. A named type may contain itself.
struct Node {
    Kind kind = Kind::Null;
    Logical logical = Logical::None;
    /// The full name, or the kind's where there is none.
    std::string name;
    std::vector<Member> members;
    /// Of an array or a map.
    const Node* element = nullptr;
    std::vector<std::string> symbols;
    /// Of a fixed type.
    size_t size = 0;
    int precision = 0;
    int scale = 0;
    /// How many of a time's or a timestamp's units make a millisecond.
    int64_t units = 1;
    /// A record that Kafka Connect has marked as an entry of a map.
    bool is_map_entry = false;
};

/// A schema's text and references, parsed.
class ParsedSchema {
public:
    /// Throws Error.
    explicit ParsedSchema(const Schema& schema);
    ParsedSchema(const ParsedSchema&) = delete;
    ParsedSchema& operator=(const ParsedSchema&) = delete;

    const Node& root() const { return *root_; }

private:
    std::deque<Node> nodes_;
    const Node* root_ = nullptr;
};

/// The record of an array that can stand for a map, since it has a `key` and a `value`, or null.
const Node* entry_of(const Node& array);

/// Whether a union is read and written as a STRUCT with a field for each branch, as Kafka Connect
/// has it. Otherwise each branch stands for the whole of `type`.
bool is_struct_of_branches(const Node& choice, const Type& type);

/// For each member of a record or a union, the place of the field that it fills, or -1.
std::vector<int> match_members(const Node& node, std::span<const Field> fields);

/// A column's name as a field's: Avro has no '.' or '-' in names.
std::string field_name(std::string_view column);

/// The bytes of a member's default value. None if it has none, or one that does not fit its type.
std::optional<std::string> encoded_default(const Member& member);

}  // namespace weir::avro
