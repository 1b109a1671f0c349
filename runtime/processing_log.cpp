#include "runtime/processing_log.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "core/base64.h"
#include "core/json_text.h"
#include "core/log.h"
#include "planner/late_topics.h"
#include "runtime/board.h"
#include "runtime/record_buffer.h"
#include "runtime/settings.h"

namespace weir {
namespace {

/// ksqlDB's numbers.
enum class MessageType : uint8_t { Deserialization, Processing, Production, Serialization, Thread };

constexpr auto message_fields = std::to_array<std::string_view>(
    {"deserializationError", "recordProcessingError", "productionError", "serializationError",
     "kafkaStreamsThreadError"});

std::string json_text(std::optional<std::string_view> text) {
    std::string json = text ? "" : "null";
    if (text) {
        append_json_string(json, *text);
    }
    return json;
}

/// `fields` is the inside of the type's struct, after its errorMessage.
std::string entry_json(std::string_view level, std::string_view logger, int64_t time,
                       MessageType type, std::string_view message, std::string_view fields) {
    const auto number = static_cast<size_t>(type);
    std::string json = concat(R"({"level":")", level, R"(","logger":)", json_text(logger),
                              R"(,"time":)", time, R"(,"message":{"type":)", number);
    for (size_t i = 0; i < message_fields.size(); ++i) {
        json += concat(",\"", message_fields[i], "\":");
        json +=
            i == number ? concat(R"({"errorMessage":)", json_text(message), fields, '}') : "null";
    }
    return json + "}}";
}

std::string bad_record_json(const std::string& query_id, const BadRecord& bad, bool includes_rows,
                            int64_t time) {
    // An entry must fit in a topic with Kafka's default limit.
    constexpr size_t most_bytes = size_t{256} * 1024;
    const auto is_shown = [&](const std::optional<Bytes>& data) {
        return includes_rows && data && data->size() <= most_bytes;
    };
    const bool is_key = bad.fault == Fault::KeyDecoding || bad.fault == Fault::KeyEncoding;
    const std::string target = concat(R"(,"target":")", is_key ? "key" : "value", '"');
    const std::string cause = concat(R"(,"cause":[)", json_text(bad.cause), ']');
    const auto& json = is_key ? bad.key_json : bad.row_json;
    const std::string row = concat(R"(,"record":)", is_shown(json) ? json_text(json) : "null");

    MessageType type = MessageType::Processing;
    std::string fields = row + cause;
    if (bad.fault == Fault::KeyDecoding || bad.fault == Fault::ValueDecoding) {
        const auto& bytes = is_key ? bad.key : bad.value;
        type = MessageType::Deserialization;
        fields = concat(target, R"(,"recordB64":)",
                        is_shown(bytes) ? json_text(base64::encode(bytes.value_or(""))) : "null",
                        cause, R"(,"topic":)", json_text(bad.place ? bad.place->topic : ""));
    } else if (bad.fault == Fault::KeyEncoding || bad.fault == Fault::ValueEncoding) {
        type = MessageType::Serialization;
        fields = concat(target, fields, R"(,"topic":)", json_text(bad.sink));
    } else if (bad.fault == Fault::Refusal) {
        type = MessageType::Production;
        fields.clear();
    }
    return entry_json("ERROR", concat("processing.", query_id, '.', name_of(bad.fault)), time, type,
                      bad.describe(), fields);
}

bool reads_any(const plan::Step& step, const std::set<std::string>& topics) {
    if (const auto* read = std::get_if<plan::ReadTopic>(&step.action)) {
        return topics.contains(read->topic.name);
    }
    return std::ranges::any_of(step.inputs,
                               [&](const plan::Step& input) { return reads_any(input, topics); });
}

}  // namespace

std::optional<TopicSpec> processing_log_topic(const Settings& settings) {
    std::string name = settings.text(setting::processing_log_topic);
    if (name.empty() && !settings.flag(setting::processing_log_creates_topic) &&
        !settings.flag(setting::processing_log_creates_stream)) {
        return std::nullopt;
    }
    if (name.empty()) {
        name = settings.text(setting::service_id) + "ksql_processing_log";
    }
    return TopicSpec{
        .name = name,
        .partitions = static_cast<int32_t>(settings.number(setting::processing_log_partitions)),
        .replicas = static_cast<int32_t>(settings.number(setting::processing_log_replicas)),
        .config = {{"retention.ms", "604800000"}}};
}

std::string_view processing_log_columns() {
    return "logger STRING, level STRING, `TIME` BIGINT, message STRUCT<`TYPE` INT, "
           "deserializationError STRUCT<target STRING, errorMessage STRING, recordB64 STRING, "
           "cause ARRAY<STRING>, `topic` STRING>, "
           "recordProcessingError STRUCT<errorMessage STRING, record STRING, cause ARRAY<STRING>>, "
           "productionError STRUCT<errorMessage STRING>, "
           "serializationError STRUCT<target STRING, errorMessage STRING, record STRING, "
           "cause ARRAY<STRING>, `topic` STRING>, "
           "kafkaStreamsThreadError STRUCT<threadName STRING, errorMessage STRING, "
           "cause ARRAY<STRING>>>";
}

ProcessingLog::ProcessingLog(Board& board)
    : board_(board),
      topic_(processing_log_topic(board.settings)),
      includes_rows_(topic_ && board.settings.flag(setting::processing_log_includes_rows)) {
    if (topic_) {
        thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
    }
}

void ProcessingLog::add(const QuerySpec& query, const BadRecord& bad) {
    if (topic_) {
        enqueue({query.root, bad_record_json(query.id, bad, includes_rows_, board_.clock.now())});
    }
}

void ProcessingLog::add_failure(const QuerySpec& query, std::string_view error) {
    if (topic_) {
        const std::string fields = concat(R"(,"threadName":)", json_text(query.id), R"(,"cause":[)",
                                          json_text(error), ']');
        enqueue({query.root, entry_json("ERROR", "processing." + query.id, board_.clock.now(),
                                        MessageType::Thread, error, fields)});
    }
}

void ProcessingLog::enqueue(Entry entry) {
    constexpr size_t most_bytes = size_t{8} * 1024 * 1024;
    const std::scoped_lock lock(mutex_);
    if (queued_bytes_ >= most_bytes) {
        ++dropped_;
        return;
    }
    queued_bytes_ += entry.json.size();
    queue_.push_back(std::move(entry));
    ++added_;
    changed_.notify_all();
}

void ProcessingLog::flush() {
    std::unique_lock lock(mutex_);
    const int64_t wanted = added_;
    changed_.wait_for(lock, std::chrono::seconds(10), [&] { return done_ >= wanted; });
}

int64_t ProcessingLog::dropped() const {
    const std::scoped_lock lock(mutex_);
    return dropped_;
}

void ProcessingLog::run(const std::stop_token& stop) {
    // The rate at which a flood may fill the topic. A trickle never waits for long.
    constexpr int64_t bytes_per_millisecond = 4096;
    int64_t told_dropped = 0;
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !queue_.empty(); })) {
        std::vector<Entry> entries = std::exchange(queue_, {});
        std::chrono::milliseconds rest(std::exchange(queued_bytes_, 0) / bytes_per_millisecond);
        const int64_t taken = added_;
        const int64_t dropped = dropped_;
        lock.unlock();
        leave_out_echoes(entries);
        const int64_t count = std::ssize(entries);
        if (count != 0 && dropped > told_dropped) {
            const std::string words = concat(dropped - told_dropped, " entries were left out");
            entries.push_back({nullptr, entry_json("WARN", "processing", board_.clock.now(),
                                                   MessageType::Production, words, "")});
        }
        int64_t lost = 0;
        try {
            if (count != 0) {
                write(entries);
                told_dropped = dropped;
            }
        } catch (const std::exception& error) {
            logging::warn("the processing log lost ", count, " entries: ", error.what());
            writer_.reset();
            lost = count;
            rest = std::chrono::seconds(5);
        }
        lock.lock();
        dropped_ += lost;
        done_ = taken;
        changed_.notify_all();
        changed_.wait_for(lock, stop, rest, [] { return false; });
    }
}

/// An entry about a query that is fed by the log, however indirectly, could cause the next one.
void ProcessingLog::leave_out_echoes(std::vector<Entry>& entries) {
    std::vector<std::shared_ptr<const plan::Step>> roots;
    {
        const std::scoped_lock lock(board_.mutex);
        roots.reserve(board_.queries.size());
        for (const auto& [id, run] : board_.queries) {
            roots.push_back(run->query.spec().root);
        }
    }
    std::set<std::string> fed = {topic_->name};
    for (size_t known = 0; std::exchange(known, fed.size()) != fed.size();) {
        for (const auto& root : roots) {
            const auto* write = std::get_if<plan::WriteTopic>(&root->action);
            if (write != nullptr && reads_any(*root, fed)) {
                fed.insert({write->topic.name, write->on_error.dead_letter_topic});
                const std::vector<std::string> late = late_topics(*root);
                fed.insert(late.begin(), late.end());
            }
        }
    }
    std::erase_if(entries, [&](const Entry& entry) { return reads_any(*entry.root, fed); });
}

void ProcessingLog::write(const std::vector<Entry>& entries) {
    const std::string& name = topic_->name;
    if (!writer_) {
        const auto topic = board_.broker.find_topic(name);
        if (!topic) {
            throw Error(concat("its topic ", name, " does not exist"));
        }
        partitions_ = topic->partitions;
        record_bytes_ = board_.broker.limits(name).record_bytes;
        writer_ = board_.broker.make_writer({});
    }
    next_partition_ = (next_partition_ + 1) % partitions_;
    RecordBuffer buffer(*writer_, name, partitions_);
    const int64_t now = board_.clock.now();
    for (const Entry& entry : entries) {
        if (entry.json.size() <= record_bytes_) {
            buffer.add(Partition{next_partition_}, {.value = entry.json, .timestamp = now});
        } else {
            const std::scoped_lock lock(mutex_);
            ++dropped_;
        }
    }
    buffer.send();
    writer_->commit(nullptr, {});
}

}  // namespace weir
