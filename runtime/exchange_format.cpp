#include "runtime/exchange_format.h"

#include "core/appender.h"
#include "core/error.h"
#include "core/value_codec.h"

namespace weir::exchange {
namespace {

/// Version 2 allows slices. A sender that makes none keeps to version 1.
constexpr uint8_t exchange_version = 2;

// An entry's first byte says what follows.
constexpr unsigned has_key = 1;
constexpr unsigned has_row = 2;
constexpr unsigned has_previous = 4;
constexpr unsigned has_window = 8;
constexpr unsigned has_headers = 16;
constexpr unsigned is_combined = 32;
constexpr unsigned has_source = 64;
constexpr unsigned is_mark = 128;

void put_headers(Bytes& out, std::span<const Header> headers) {
    put_varint(out, headers.size());
    for (const Header& header : headers) {
        put_sized(out, header.key);
        put_value(out, header.value ? Value::bytes(*header.value) : Value());
    }
}

std::span<const Header> read_headers(ByteReader& in, Arena& arena) {
    const size_t count = std::min<size_t>(in.varint(), in.rest().size());
    const std::span headers(arena.make_array<Header>(count), count);
    for (Header& header : headers) {
        header.key = in.sized();
        if (const Value value = read_value(in, arena); !value.is_null()) {
            header.value = value.as_bytes();
        }
    }
    return headers;
}

void put_source(Bytes& out, const SourceRecord& source, bool with_contents) {
    put_sized(out, source.from->name);
    put_sized(out, source.from->topic);
    put_varint(out, number(source.from->partition));
    put_varint(out, number(source.record->offset));
    put_signed(out, source.record->timestamp);
    out += with_contents ? '\1' : '\0';
    if (with_contents) {
        for (const auto& bytes : {source.record->key, source.record->value}) {
            put_value(out, bytes ? Value::bytes(*bytes) : Value());
        }
    }
}

const SourceRecord* read_source(ByteReader& in, std::span<const Header> headers, Arena& arena) {
    auto* from = arena.make_array<SourceRecord::From>(1);
    auto* record = arena.make_array<Record>(1);
    from->name = in.sized();
    from->topic = in.sized();
    from->partition = Partition{static_cast<int32_t>(in.varint())};
    record->offset = Offset{static_cast<int64_t>(in.varint())};
    record->timestamp = in.signed_varint();
    record->headers = headers;
    from->has_contents = in.byte() != 0;
    if (from->has_contents) {
        for (auto* bytes : {&record->key, &record->value}) {
            if (const Value value = read_value(in, arena); !value.is_null()) {
                *bytes = value.as_bytes();
            }
        }
    }
    auto* source = arena.make_array<SourceRecord>(1);
    *source = {from, record};
    return source;
}

void read_change(unsigned flags, ByteReader& in, const plan::Shape& shape, Arena& arena,
                 Change& change) {
    change.timestamp = in.signed_varint();
    if ((flags & is_combined) != 0) {
        change.combined = static_cast<uint32_t>(in.varint());
    } else {
        change.lane = static_cast<int32_t>(in.varint());
        change.lane_time = in.signed_varint();
    }
    if ((flags & has_window) != 0) {
        change.window_start = in.signed_varint();
        change.window_end = in.signed_varint();
    }
    const auto row_if = [&](unsigned flag, size_t width) {
        return (flags & flag) != 0 ? read_row(in, width, arena) : nullptr;
    };
    change.key = row_if(has_key, shape.key.size());
    change.row = row_if(has_row, shape.row.size());
    change.previous = row_if(has_previous, shape.row.size());
    if ((flags & has_headers) != 0) {
        change.headers = read_headers(in, arena);
    }
    if ((flags & has_source) != 0) {
        change.source = read_source(in, change.headers, arena);
    }
}

}  // namespace

Bytes record_key(int32_t lane) {
    Bytes key;
    put_varint(key, lane);
    return key;
}

void start_record(Bytes& out, bool has_slices) {
    out.assign(1, static_cast<char>(has_slices ? exchange_version : 1));
}

void put_change(Bytes& out, const Change& change, const plan::Shape& shape,
                plan::OnError on_error) {
    const bool names_source = on_error != plan::OnError::Skip && change.source != nullptr;
    const bool is_windowed = change.window_start != 0 || change.window_end != 0;
    Appender fields(out);
    fields.byte((change.key != nullptr ? has_key : 0) | (change.row != nullptr ? has_row : 0) |
                (change.previous != nullptr ? has_previous : 0) | (is_windowed ? has_window : 0) |
                (change.headers.empty() ? 0 : has_headers) |
                (change.combined != 0 ? is_combined : 0) | (names_source ? has_source : 0));
    fields.signed_varint(change.timestamp);
    if (change.combined != 0) {
        fields.varint(change.combined);
    } else {
        fields.varint(change.lane);
        fields.signed_varint(change.lane_time);
    }
    if (is_windowed) {
        fields.signed_varint(change.window_start);
        fields.signed_varint(change.window_end);
    }
    const auto put_if = [&](const Value* row, size_t width) {
        if (row != nullptr) {
            put_row(fields, {row, width});
        }
    };
    put_if(change.key, shape.key.size());
    put_if(change.row, change.combined != 0 ? 1 : shape.row.size());
    put_if(change.previous, shape.row.size());
    fields.finish();
    if (!change.headers.empty()) {
        put_headers(out, change.headers);
    }
    if (names_source) {
        put_source(out, *change.source,
                   on_error == plan::OnError::DeadLetter && change.source->from->has_contents);
    }
}

void put_mark(Bytes& out, int32_t lane, const LaneMark& mark) {
    out += static_cast<char>(is_mark);
    put_varint(out, lane);
    mark.save(out);
}

void read_record(BytesView record, const plan::Shape& shape, Arena& arena,
                 std::vector<Change>& changes, Marks& marks) {
    ByteReader in(record);
    check_format_version("a repartition record", in.byte(), exchange_version);
    while (!in.empty()) {
        const unsigned flags = in.byte();
        if (flags == is_mark) {
            const auto lane = static_cast<int32_t>(in.varint());
            marks.emplace_back(lane, LaneMark::load(in));
        } else {
            // In place: a copy would wait for each of the small stores that made it.
            static constexpr Change blank;
            read_change(flags, in, shape, arena, changes.emplace_back(blank));
        }
    }
}

}  // namespace weir::exchange
