#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/arena.h"
#include "core/bytes.h"
#include "core/value.h"
#include "formats/protobuf/schema.h"

namespace weir::protobuf {

/// Writes columns, or a struct's fields, as one kind of message. The bytes are those of Confluent's
/// serializer, on which a key's partition depends: fields in the order of their numbers, and none
/// that has no presence and its default value. One thread uses it at a time.
class MessageWriter {
public:
    /// `message` outlives the writer. Throws Error if a column has no field, or one that cannot
    /// hold its type, or if a required field has no column.
    MessageWriter(const Message& message, std::span<const Field> columns);
    ~MessageWriter();

    /// `scratch` takes what is needed only during the call. Throws DataError.
    void write(Row row, Bytes& out, Arena& scratch) const;

private:
    /// A field, and where its value is.
    struct Input {
        const MessageField* field = nullptr;
        std::string name;
        size_t column = 0;
        /// Its place in the column's struct if that stands for a oneof, or else -1.
        int member = -1;
        /// Of one element.
        Type type;
        bool is_map = false;
        std::unique_ptr<MessageWriter> message;
        std::map<std::string, int32_t, std::less<>> symbols;
    };

    void add_input(const Field& column, const MessageField& field, size_t place, int member);
    static Value value_of(const Input& input, Row row);
    void check_oneof(const Input& input, Row row) const;
    static void write_field(const Input& input, Value value, Bytes& out, Arena& scratch);
    static void write_element(const Input& input, Value value, Bytes& out, Arena& scratch);
    static void write_message(const Input& input, Row fields, Bytes& out, Arena& scratch);
    static uint64_t bits_of(const Input& input, Value value);

    std::vector<Input> inputs_;
};

}  // namespace weir::protobuf
