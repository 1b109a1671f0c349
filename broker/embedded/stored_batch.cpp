#include "broker/embedded/stored_batch.h"

#include "core/error.h"

namespace weir::embedded {
namespace {

void put_nullable(Bytes& out, const std::optional<BytesView>& bytes) {
    put_varint(out, bytes ? bytes->size() + 1 : 0);
    out += bytes.value_or("");
}

std::optional<BytesView> take_nullable(ByteReader& in) {
    const uint64_t size = in.varint();
    return size == 0 ? std::nullopt : std::optional(in.take(size - 1));
}

std::span<const Header> take_headers(ByteReader& in, Arena& arena) {
    const uint64_t count = in.varint();
    if (count == 0) {
        return {};
    }
    if (count > in.rest().size()) {
        throw StorageError("a record in the embedded log is damaged");
    }
    const std::span headers(arena.make_array<Header>(count), count);
    for (Header& header : headers) {
        header.key = in.sized();
        header.value = take_nullable(in);
    }
    return headers;
}

/// Any two timestamps have a difference if it may wrap.
int64_t wrapping_difference(int64_t left, int64_t right) {
    return static_cast<int64_t>(static_cast<uint64_t>(left) - static_cast<uint64_t>(right));
}

}  // namespace

Bytes BatchHead::encode() const {
    Bytes out;
    put_signed(out, number(base));
    put_varint(out, records);
    put_signed(out, appended_at);
    put_signed(out, cleaned_at);
    return out;
}

BatchHead BatchHead::decode(ByteReader& in) {
    return {.base = Offset{in.signed_varint()},
            .records = in.varint(),
            .appended_at = in.signed_varint(),
            .cleaned_at = in.signed_varint()};
}

void BatchBody::add(const Record& record, uint64_t distance) {
    put_varint(bytes_, distance);
    put_signed(bytes_, wrapping_difference(timestamp_, record.timestamp));
    put_nullable(bytes_, record.key);
    put_nullable(bytes_, record.value);
    put_varint(bytes_, record.headers.size());
    for (const Header& header : record.headers) {
        put_sized(bytes_, header.key);
        put_nullable(bytes_, header.value);
    }
    timestamp_ = record.timestamp;
    ++records_;
}

BatchHead decode_batch(BytesView stored, std::vector<Record>& out, Arena& arena) {
    ByteReader in(stored);
    const BatchHead head = BatchHead::decode(in);
    int64_t timestamp = 0;
    for (uint64_t i = 0; i < head.records; ++i) {
        Record& record = out.emplace_back();
        record.offset = Offset{number(head.base) + static_cast<int64_t>(in.varint())};
        timestamp = wrapping_difference(timestamp, in.signed_varint());
        record.timestamp = timestamp;
        record.key = take_nullable(in);
        record.value = take_nullable(in);
        record.headers = take_headers(in, arena);
    }
    return head;
}

}  // namespace weir::embedded
