#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>

#include "core/arena.h"
#include "core/value.h"
#include "formats/protobuf/schema.h"

namespace weir::protobuf {

class MessageReader;

/// Reads one value of a field, or one element of a repeated field, as a SQL type.
class ElementReader {
public:
    /// `field` outlives the reader. Throws DataError if its type cannot be read as `type`.
    ElementReader(const MessageField& field, Type type);
    ElementReader(ElementReader&&) noexcept;
    ~ElementReader();

    /// Throws DataError.
    Value read(Payload payload, Arena& arena);

    /// What a field with no presence holds where a record leaves it out.
    Value read_default(Arena& arena);

private:
    Value read_scalar(Payload payload, Arena& arena) const;
    Value read_symbol(int32_t number, Arena& arena) const;
    Value read_parts(BytesView bytes, Arena& arena);
    Value converted(Value value, Arena& arena) const;

    const MessageField& field_;
    Type type_;
    /// What the field gives before it is converted to `type_`.
    TypeId source_ = TypeId::Null;
    Meaning meaning_ = Meaning::Struct;
    std::unique_ptr<MessageReader> message_;
    std::map<int32_t, std::string_view> symbols_;
};

}  // namespace weir::protobuf
