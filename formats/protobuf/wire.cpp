#include "formats/protobuf/wire.h"

#include "core/error.h"
#include "core/text.h"

namespace weir::protobuf {
namespace {

/// The limit of Protobuf's own libraries.
constexpr int deepest_group = 100;

const char* read_at_depth(uint64_t tag, const char* position, const char* end, Payload& payload,
                          int depth);

const char* read_group(uint64_t tag, const char* position, const char* end, Payload& payload,
                       int depth) {
    if (depth == deepest_group) {
        malformed("groups are nested too deeply");
    }
    payload.data = position;
    while (position < end) {
        payload.number = static_cast<uint64_t>(position - payload.data);
        uint64_t inner_tag = 0;
        position = read_varint(position, inner_tag);
        if (inner_tag == tag + 1) {
            return position;
        }
        Payload inner;
        position = read_at_depth(inner_tag, position, end, inner, depth + 1);
    }
    malformed("a group has no end");
}

const char* read_at_depth(uint64_t tag, const char* position, const char* end, Payload& payload,
                          int depth) {
    if (tag >> 3U == 0) {
        malformed("a field has the number 0, as where a Schema Registry's header stands");
    }
    if (tag >> 3U > largest_field_number) {
        malformed("a field's number is too large");
    }
    switch (static_cast<Wire>(tag & 7U)) {
        case Wire::Varint:
            position = read_varint(position, payload.number);
            break;
        case Wire::Fixed64:
            payload.number = load<uint64_t>(position);
            position += 8;
            break;
        case Wire::Fixed32:
            payload.number = load<uint32_t>(position);
            position += 4;
            break;
        case Wire::Sized:
            return read_sized(position, end, payload);
        case Wire::GroupStart:
            position = read_group(tag, position, end, payload, depth);
            break;
        default:
            malformed("a field has no valid wire type");
    }
    if (position > end) {
        malformed("it ends inside a field");
    }
    return position;
}

}  // namespace

void malformed(const char* cause) {
    throw DataError(concat("not a Protobuf message: ", cause));
}

const char* read_payload(uint64_t tag, const char* position, const char* end, Payload& payload) {
    return read_at_depth(tag, position, end, payload, 0);
}

}  // namespace weir::protobuf
