#include "broker/kafka/direct/fetch_protocol.h"

#include <algorithm>
#include <map>
#include <set>

#include "broker/kafka/direct/wire.h"
#include "core/arena.h"
#include "core/error.h"
#include "core/text.h"

namespace weir::kafka {
namespace {

using wire::put;
using wire::put_string;
using wire::take;

constexpr int32_t fetch_bytes = 1 << 19;
constexpr size_t batch_records = 1024;
constexpr size_t smallest_record = 7;

constexpr unsigned compression_bits = 0x07;
constexpr unsigned append_time_bit = 0x08;
constexpr unsigned transactional_bit = 0x10;
constexpr unsigned control_bit = 0x20;

/// Fills an empty `field` in place, since a returned one would be copied through the stack.
[[gnu::always_inline]] inline void take_nullable(ByteReader& in, std::optional<BytesView>& field) {
    if (const int64_t size = in.signed_varint(); size >= 0) {
        field.emplace(in.take(static_cast<size_t>(size)));
    }
}

int64_t wrapping_sum(int64_t left, int64_t right) {
    return static_cast<int64_t>(static_cast<uint64_t>(left) + static_cast<uint64_t>(right));
}

void require(bool condition, std::string_view problem) {
    if (!condition) {
        throw Error(concat("the fetched data has ", problem));
    }
}

class Decoder {
public:
    Decoder(FetchResponse response, Offset from)
        : memory_(std::make_shared<Memory>()), from_(from), next_(from) {
        memory_->response = std::move(response);
    }

    Fetched decode() {
        ByteReader in({memory_->response.bytes.get(), memory_->response.size});
        take<int32_t>(in);  // correlation id
        take<int32_t>(in);  // throttle time
        require(take<int32_t>(in) == 1, "not one topic");
        in.take(take<uint16_t>(in));
        require(take<int32_t>(in) == 1, "not one partition");
        take<int32_t>(in);  // its number
        const auto code = take<int16_t>(in);
        require(code == 0, concat("error code ", code));
        take<int64_t>(in);  // high watermark
        const auto last_stable = take<Offset>(in);
        for (auto count = take<int32_t>(in); count > 0; --count) {
            const auto producer = take<int64_t>(in);
            aborts_ahead_.emplace(take<Offset>(in), producer);
        }
        decode_batches(ByteReader(in.take(take<uint32_t>(in))));
        require(next_ > from_ || next_ >= last_stable, "no records before the end");
        end_batch(next_, next_ >= last_stable && !memory_->response.is_stale);
        fetched_.bytes = memory_->response.size;
        return std::move(fetched_);
    }

private:
    struct Memory {
        FetchResponse response;
        Arena headers;
    };

    void decode_batches(ByteReader in) {
        while (in.rest().size() >= sizeof(int64_t) + sizeof(uint32_t)) {
            const auto base = take<int64_t>(in);
            const auto size = take<uint32_t>(in);
            // The broker cuts the last one off at the size that was asked for.
            if (size > in.rest().size()) {
                return;
            }
            decode_batch(base, ByteReader(in.take(size)));
        }
    }

    void decode_batch(int64_t base, ByteReader in) {
        take<int32_t>(in);  // leader epoch
        require(in.byte() == 2, "an old format");
        take<int32_t>(in);  // checksum, which librdkafka does not check by default either
        const unsigned attributes = take<uint16_t>(in);
        const Offset end{wrapping_sum(base, int64_t{take<int32_t>(in)} + 1)};
        const auto first_timestamp = take<int64_t>(in);
        const auto last_timestamp = take<int64_t>(in);
        const auto producer = take<int64_t>(in);
        take<int16_t>(in);  // producer epoch
        take<int32_t>(in);  // sequence
        const auto count = take<int32_t>(in);
        require((attributes & compression_bits) == 0, "compression");

        while (!aborts_ahead_.empty() && aborts_ahead_.begin()->first < end) {
            aborted_.insert(aborts_ahead_.extract(aborts_ahead_.begin()).mapped());
        }
        if ((attributes & control_bit) != 0) {
            if (count > 0 && is_abort(in)) {
                aborted_.erase(producer);
            }
        } else if ((attributes & transactional_bit) == 0 || !aborted_.contains(producer)) {
            for (int32_t i = 0; i < count; ++i) {
                // In place: a copy would wait for each of the small stores that made it.
                Record& record = next_record();
                take_record(in, base, first_timestamp, record);
                if ((attributes & append_time_bit) != 0) {
                    record.timestamp = last_timestamp;
                }
                if (record.offset < from_) {
                    records_.pop_back();
                }
            }
        }
        // Compaction leaves a batch's range of offsets as it was.
        next_ = std::max(next_, end);
    }

    bool is_abort(ByteReader batch) {
        Record marker;
        take_record(batch, 0, 0, marker);
        ByteReader key(marker.key.value_or(""));
        take<int16_t>(key);  // version
        return take<int16_t>(key) == 0;
    }

    [[gnu::always_inline]] void take_record(ByteReader& batch, int64_t base,
                                            int64_t first_timestamp, Record& record) {
        ByteReader in(batch.take(static_cast<size_t>(batch.signed_varint())));
        // Each record's place follows from the last, so the memory cannot guess it.
        constexpr size_t records_ahead = 4;
        for (const size_t line : {0, 64}) {
            __builtin_prefetch(batch.rest().data() + (records_ahead * in.rest().size()) + line);
        }
        in.byte();  // attributes
        record.timestamp = wrapping_sum(first_timestamp, in.signed_varint());
        record.offset = Offset{wrapping_sum(base, in.signed_varint())};
        take_nullable(in, record.key);
        take_nullable(in, record.value);
        if (const int64_t count = in.signed_varint(); count != 0) {
            record.headers = take_headers(in, static_cast<size_t>(count));
        }
    }

    std::span<const Header> take_headers(ByteReader in, size_t count) {
        require(count <= in.rest().size(), "damaged headers");
        const std::span headers(memory_->headers.make_array<Header>(count), count);
        for (Header& header : headers) {
            std::optional<BytesView> key;
            take_nullable(in, key);
            header.key = key.value_or("");
            take_nullable(in, header.value);
        }
        return headers;
    }

    Record& next_record() {
        if (records_.size() == batch_records) {
            end_batch(after(records_.back().offset), false);
        }
        if (records_.empty()) {
            records_.reserve(std::min(batch_records, memory_->response.size / smallest_record));
        }
        return records_.emplace_back();
    }

    void end_batch(Offset next, bool at_end) {
        auto batch = std::make_shared<RecordBatch>();
        batch->records.swap(records_);
        batch->next = next;
        batch->at_end = at_end;
        batch->memory = memory_;
        fetched_.batches.push_back(std::move(batch));
    }

    std::shared_ptr<Memory> memory_;
    Offset from_;
    Offset next_;
    /// The producers of aborted transactions, by the offset at which each began.
    std::multimap<Offset, int64_t> aborts_ahead_;
    std::set<int64_t> aborted_;
    std::vector<Record> records_;
    Fetched fetched_;
};

}  // namespace

Bytes encode_fetch(std::string_view client_id, const TopicPartition& where, Offset from,
                   int32_t wait_ms) {
    Bytes body;
    put<int32_t>(body, -1);  // not a replica
    put(body, wait_ms);
    put<int32_t>(body, 1);  // fewest bytes
    put(body, fetch_bytes);
    put<int8_t>(body, 1);   // read_committed
    put<int32_t>(body, 1);  // topics
    put_string(body, where.topic);
    put<int32_t>(body, 1);  // partitions
    put(body, where.partition);
    put(body, from);
    put(body, fetch_bytes);
    return wire::request_head(wire::fetch, client_id, body.size()) + body;
}

Fetched decode_fetch(FetchResponse response, Offset from) {
    return Decoder(std::move(response), from).decode();
}

}  // namespace weir::kafka
