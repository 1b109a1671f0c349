#pragma once

#include <deque>

#include "broker/kafka/rdkafka.h"
#include "broker/record.h"
#include "core/arena.h"

namespace weir::kafka {

/// Copies messages into batches. That frees each message while it is still in the cache, and a
/// batch then holds on to nothing of librdkafka's.
class BatchBuilder {
public:
    /// About how many messages are to come, so that a few do not get the memory for a thousand.
    void expect(size_t messages) { expected_ = messages; }
    void add(const rd_kafka_message_t& message);
    /// Ends the last batch, or makes one with no records.
    void finish(Offset next, bool at_end);

    /// Queues a batch that is complete. The last one must have been finished.
    void pass_on(std::shared_ptr<const RecordBatch> batch) { batches_.push_back(std::move(batch)); }

    bool empty() const { return batches_.empty(); }
    /// The oldest batch, or null.
    std::shared_ptr<const RecordBatch> take();

private:
    struct Memory {
        std::unique_ptr<char[]> bytes;
        Arena headers;
    };

    void open_batch();
    void begin_batch(size_t first_size);
    std::optional<BytesView> copy(const void* data, size_t size);
    std::span<const Header> copy_headers(const rd_kafka_message_t& message);

    std::deque<std::shared_ptr<const RecordBatch>> batches_;
    /// The batch that is being filled, if any.
    RecordBatch* open_ = nullptr;
    Memory* memory_ = nullptr;
    std::span<char> room_;
    size_t expected_ = 0;
};

}  // namespace weir::kafka
