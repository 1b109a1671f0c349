#include "runtime/record_buffer.h"

#include <algorithm>

namespace weir {
namespace {

[[gnu::always_inline]] inline void move_into(Arena& memory, Record& record) {
    const auto keep = [&](std::optional<BytesView>& bytes) {
        if (bytes) {
            bytes = memory.copy(*bytes);
        }
    };
    keep(record.key);
    keep(record.value);
    if (!record.headers.empty()) {
        const std::span headers(memory.make_array<Header>(record.headers.size()),
                                record.headers.size());
        std::ranges::copy(record.headers, headers.begin());
        for (Header& header : headers) {
            header.key = memory.copy(header.key);
            keep(header.value);
        }
        record.headers = headers;
    }
}

}  // namespace

Record copy_record(Record record, Arena& memory) {
    move_into(memory, record);
    return record;
}

void RecordBuffer::add(Partition partition, const Record& record) {
    move_into(memory_, partitions_[number(partition)].emplace_back(record));
    count_record();
}

void RecordBuffer::keep(Partition partition, const Record& record) {
    partitions_[number(partition)].push_back(record);
    count_record();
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
