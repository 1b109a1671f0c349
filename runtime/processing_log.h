#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "runtime/bad_record.h"
#include "runtime/engine.h"

namespace weir {

struct Board;

/// None unless the settings ask for a processing log.
std::optional<TopicSpec> processing_log_topic(const Settings& settings);

/// The columns of a stream over that topic, as CREATE STREAM takes them.
std::string_view processing_log_columns();

/// ksqlDB's processing log: a topic with a JSON record for each bad record and each failure of a
/// query. It is written outside the queries' transactions, by a thread of its own, so no query ever
/// waits for it. What does not fit in its queue is left out, and the log says how much. Any thread
/// may call it.
class ProcessingLog {
public:
    explicit ProcessingLog(Board& board);

    bool includes_rows() const { return includes_rows_; }

    void add(const QuerySpec& query, const BadRecord& bad);
    void add_failure(const QuerySpec& query, std::string_view error);

    /// Waits, for some seconds at most, until all that was added is written.
    void flush();

    int64_t dropped() const;

private:
    struct Entry {
        /// Of the query that it is about. Null for the log's own words.
        std::shared_ptr<const plan::Step> root;
        std::string json;
    };

    void enqueue(Entry entry);
    void run(const std::stop_token& stop);
    void leave_out_echoes(std::vector<Entry>& entries);
    void write(const std::vector<Entry>& entries);

    Board& board_;
    std::optional<TopicSpec> topic_;
    bool includes_rows_;

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::vector<Entry> queue_;
    size_t queued_bytes_ = 0;
    int64_t added_ = 0;
    int64_t done_ = 0;
    int64_t dropped_ = 0;

    // Only the thread uses these.
    std::unique_ptr<Writer> writer_;
    int32_t partitions_ = 1;
    size_t record_bytes_ = 0;
    int32_t next_partition_ = 0;
    std::jthread thread_;
};

}  // namespace weir
