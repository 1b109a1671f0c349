#include <utility>

#include "broker/limits.h"
#include "core/text.h"
#include "formats/format.h"
#include "runtime/expression.h"
#include "runtime/outputs.h"
#include "runtime/record_buffer.h"

namespace weir {
namespace {

class TopicSink final : public Operator {
public:
    /// `written` counts its records, unless it is null.
    TopicSink(const plan::Topic& topic, const std::optional<plan::Expr>& timestamp,
              const plan::Shape& input, TaskContext& task, Writer& writer, Partition own,
              const TopicLimits& limits, Counter* written)
        : topic_(topic),
          input_(input),
          task_(task),
          keyless_{number(own) % topic_.partitions},
          limits_(limits),
          key_encoder_(make_encoder(topic_.key)),
          value_encoder_(make_encoder(topic_.value)),
          buffer_(writer, topic_.name, topic_.partitions),
          counter_(written) {
        if (timestamp) {
            timestamp_.emplace(*timestamp, task.settings());
        }
    }

    void push(Changes changes, Arena& arena) override {
        for (const Change& change : changes) {
            Fault fault = Fault::Timestamp;
            try {
                write(change, fault, arena);
                ++written_;
            } catch (const DataError& error) {
                task_.reject({fault, concat("writing to topic ", topic_.name, ": ", error.what()),
                              change, input_, topic_.name});
            }
        }
    }

    bool work(Arena& /*arena*/) override {
        now_ = task_.clock().now();
        return false;
    }

    void flush(Arena& /*arena*/) override {
        buffer_.send();
        if (counter_ != nullptr) {
            *counter_ += std::exchange(written_, 0);
        }
    }

private:
    /// `fault` says what a failure would be.
    void write(const Change& change, Fault& fault, Arena& arena) {
        Record record{.timestamp = timestamp_of(change, arena), .headers = change.headers};
        Partition partition = keyless_;
        fault = Fault::KeyEncoding;
        key_.clear();
        if (change.key != nullptr &&
            key_encoder_->encode({change.key, topic_.key.columns.size()}, key_)) {
            partition = partition_for(key_, topic_.partitions);
            if (topic_.window.kind == plan::WindowKind::Session) {
                put_big_endian(key_, change.window_end);
            }
            if (topic_.window.kind != plan::WindowKind::None) {
                put_big_endian(key_, change.window_start);
            }
            record.key = key_;
        }
        fault = Fault::ValueEncoding;
        value_.clear();
        if (change.row != nullptr &&
            value_encoder_->encode({change.row, topic_.value.columns.size()}, value_)) {
            record.value = value_;
        }
        fault = Fault::Refusal;
        if (limits_.needs_key && !record.key) {
            throw DataError("the record has no key, and a compacted topic needs one");
        }
        if (const std::string cause = misfit(record, limits_, now_); !cause.empty()) {
            throw DataError("the record " + cause);
        }
        buffer_.add(partition, record);
    }

    int64_t timestamp_of(const Change& change, Arena& arena) {
        if (!timestamp_ || change.row == nullptr) {
            return change.timestamp;
        }
        const Value time = timestamp_->evaluate(change.row, arena);
        if (time.is_null() || time.as_int() < 0) {
            throw DataError("the TIMESTAMP column is NULL or negative");
        }
        return time.as_int();
    }

    const plan::Topic& topic_;
    const plan::Shape& input_;
    TaskContext& task_;
    Partition keyless_;
    TopicLimits limits_;
    std::unique_ptr<Encoder> key_encoder_;
    std::unique_ptr<Encoder> value_encoder_;
    std::optional<Expression> timestamp_;
    RecordBuffer buffer_;
    Counter* counter_;
    Bytes key_;
    Bytes value_;
    int64_t now_ = task_.clock().now();
    int64_t written_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_topic_sink(const plan::Step& step, TaskContext& task, Writer& writer,
                                          Partition own, const TopicLimits& limits) {
    const auto& action = std::get<plan::WriteTopic>(step.action);
    return std::make_unique<TopicSink>(action.topic, action.timestamp, step.inputs.front().shape,
                                       task, writer, own, limits, &task.counters().records_out);
}

std::unique_ptr<Operator> make_late_sink(const plan::Topic& topic, const plan::Shape& shape,
                                         TaskContext& task, Writer& writer, Partition own,
                                         const TopicLimits& limits) {
    return std::make_unique<TopicSink>(topic, std::nullopt, shape, task, writer, own, limits,
                                       nullptr);
}

}  // namespace weir
