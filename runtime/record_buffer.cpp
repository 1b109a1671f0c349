#include "runtime/record_buffer.h"

#include <algorithm>

namespace weir {
namespace {

/// Field by field into an empty `copy`: a whole one would wait for the small stores that made it.
[[gnu::always_inline]] inline void copy_into(Record& copy, const Record& record, Arena& memory) {
    const auto keep = [&](std::optional<BytesView>& kept, const std::optional<BytesView>& bytes) {
        if (bytes) {
            kept.emplace(memory.copy({bytes->data(), bytes->size()}));
        }
    };
    keep(copy.key, record.key);
    keep(copy.value, record.value);
    copy.timestamp = record.timestamp;
    copy.offset = record.offset;
    if (!record.headers.empty()) {
        const std::span headers(memory.make_array<Header>(record.headers.size()),
                                record.headers.size());
        std::ranges::copy(record.headers, headers.begin());
        for (Header& header : headers) {
            header.key = memory.copy(header.key);
            keep(header.value, header.value);
        }
        copy.headers = headers;
    }
}

}  // namespace

Record copy_record(const Record& record, Arena& memory) {
    Record copy;
    copy_into(copy, record, memory);
    return copy;
}

void RecordBuffer::add(Partition partition, const Record& record) {
    make(partition, [&](Record& copy, Arena& memory) { copy_into(copy, record, memory); });
}

void RecordBuffer::count_record() {
    constexpr size_t most_bytes = size_t{256} * 1024;
    constexpr size_t most_records = 2048;
    claim_.set(memory_.used() + (++count_ * sizeof(Record)));
    if (claim_.is_too_large()) {
        send();
    } else if (count_ >= most_records || memory_.used() >= most_bytes) {
        write();
    }
}

void RecordBuffer::send() {
    write();
    for (std::vector<Record>& records : partitions_) {
        records.shrink_to_fit();
    }
}

void RecordBuffer::write() {
    for (size_t i = 0; i < partitions_.size(); ++i) {
        if (!partitions_[i].empty()) {
            where_.partition = Partition{static_cast<int32_t>(i)};
            writer_.write(where_, partitions_[i]);
            partitions_[i].clear();
        }
    }
    memory_.reset();
    count_ = 0;
    claim_.set(0);
}

}  // namespace weir
