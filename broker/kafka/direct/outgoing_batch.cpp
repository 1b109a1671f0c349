#include "broker/kafka/direct/outgoing_batch.h"

#include <algorithm>
#include <bit>

#include <isa-l/crc.h>

#include "broker/kafka/direct/wire.h"

namespace weir::kafka {
namespace {

constexpr size_t head_bytes = 61;
/// The length of a batch counts from the first of these, and its checksum from the second.
constexpr size_t after_length = 12;
constexpr size_t after_checksum = 21;
constexpr int16_t transactional_attribute = 0x10;

constexpr size_t width_of(int64_t number) {
    // A seventh of the bits, rounded up, with no division.
    return ((static_cast<size_t>(std::bit_width(to_zigzag(number) | 1U)) * 9) + 64) / 64;
}

[[gnu::always_inline]] inline size_t width_of(const std::optional<BytesView>& bytes) {
    return bytes ? width_of(std::ssize(*bytes)) + bytes->size() : 1;
}

[[gnu::always_inline]] inline char* write(char* out, int64_t number) {
    uint64_t rest = to_zigzag(number);
    for (; rest >= 0x80U; rest >>= 7U) {
        *out++ = static_cast<char>(rest | 0x80U);
    }
    *out++ = static_cast<char>(rest);
    return out;
}

[[gnu::always_inline]] inline char* write(char* out, const std::optional<BytesView>& bytes) {
    out = write(out, bytes ? std::ssize(*bytes) : -1);
    return bytes ? copy_bytes(out, *bytes) : out;
}

}  // namespace

size_t OutgoingBatch::add(std::span<const Record> records, size_t most_bytes) {
    if (count_ == 0 && !records.empty()) {
        size_ = head_bytes;
        first_timestamp_ = highest_timestamp_ = records.front().timestamp;
    }
    const size_t had = count_;
    for (const Record& record : records) {
        const auto later = static_cast<int64_t>(static_cast<uint64_t>(record.timestamp) -
                                                static_cast<uint64_t>(first_timestamp_));
        const auto place = static_cast<int64_t>(count_);
        size_t length = 1 + width_of(later) + width_of(place) + width_of(record.key) +
                        width_of(record.value) + width_of(std::ssize(record.headers));
        for (const Header& header : record.headers) {
            length += width_of(header.key) + width_of(header.value);
        }
        const size_t end = size_ + width_of(static_cast<int64_t>(length)) + length;
        if (end > most_bytes && count_ != 0) {
            break;
        }
        if (end > capacity_) {
            grow(end, most_bytes);
        }
        char* out = write(bytes_.get() + size_, static_cast<int64_t>(length));
        *out++ = 0;  // attributes
        out = write(write(out, later), place);
        out = write(write(out, record.key), record.value);
        out = write(out, std::ssize(record.headers));
        for (const Header& header : record.headers) {
            out = write(write(out, header.key), header.value);
        }
        size_ = end;
        ++count_;
        highest_timestamp_ = std::max(highest_timestamp_, record.timestamp);
    }
    return count_ - had;
}

void OutgoingBatch::grow(size_t needed, size_t most_bytes) {
    capacity_ = std::max(needed, std::min(needed * 4, most_bytes));
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
    if (count_ != 0) {
        std::copy_n(bytes_.get(), size_, larger.get());
    }
    bytes_ = std::move(larger);
}

void OutgoingBatch::seal(const ProducerId& producer, int32_t sequence) {
    using wire::put;
    Bytes checked;
    put<int16_t>(checked, producer.is_transactional ? transactional_attribute : 0);
    put(checked, static_cast<int32_t>(count_ - 1));
    put(checked, first_timestamp_);
    put(checked, highest_timestamp_);
    put(checked, producer.id);
    put(checked, producer.epoch);
    put(checked, sequence);
    put(checked, static_cast<int32_t>(count_));
    checked.copy(bytes_.get() + after_checksum, checked.size());

    Bytes front;
    put<int64_t>(front, 0);  // the broker gives the offset
    put(front, static_cast<int32_t>(size_ - after_length));
    put<int32_t>(front, -1);  // and the leader's epoch
    put<int8_t>(front, 2);
    put(front, ~crc32_iscsi(reinterpret_cast<unsigned char*>(bytes_.get() + after_checksum),
                            static_cast<int>(size_ - after_checksum), UINT32_MAX));
    front.copy(bytes_.get(), front.size());
}

}  // namespace weir::kafka
