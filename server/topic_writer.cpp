#include "server/topic_writer.h"

#include <map>

#include "broker/limits.h"
#include "core/text.h"

namespace weir {
namespace {

/// What is wrong with the record, or nothing.
std::string misfit(const Record& record, Partition partition, const WriteTarget& target,
                   int64_t now) {
    if (number(partition) < 0 || number(partition) >= target.topic.partitions) {
        return concat("is for partition ", number(partition), ", and the topic's are 0 to ",
                      target.topic.partitions - 1);
    }
    return weir::misfit(record, target.limits, now);
}

}  // namespace

/// A producer, which goes back to the pool only after a commit: one that has thrown is spent.
class TopicWriter::Loan {
public:
    explicit Loan(TopicWriter& pool) : pool_(pool) {
        std::unique_lock lock(pool.mutex_);
        pool.returned_.wait(lock, [&] { return pool.lent_ < max_producers; });
        ++pool.lent_;
        if (!pool.idle_.empty()) {
            writer_ = std::move(pool.idle_.back());
            pool.idle_.pop_back();
        }
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;

    ~Loan() {
        const std::scoped_lock lock(pool_.mutex_);
        --pool_.lent_;
        pool_.returned_.notify_one();
    }

    Offsets write(const std::string& topic,
                  const std::map<Partition, std::vector<Record>>& records) {
        if (!writer_) {
            writer_ = pool_.broker_.make_writer({});
        }
        for (const auto& [partition, batch] : records) {
            writer_->write({topic, partition}, batch);
        }
        Offsets ends = writer_->commit(nullptr, {});
        const std::scoped_lock lock(pool_.mutex_);
        pool_.idle_.push_back(std::move(writer_));
        return ends;
    }

private:
    TopicWriter& pool_;
    std::unique_ptr<Writer> writer_;
};

WriteTarget TopicWriter::target(const std::string& topic) {
    return {require_topic(broker_, topic), broker_.limits(topic)};
}

Offsets TopicWriter::write(const WriteTarget& target, std::span<const rest::TopicRecord> records) {
    const int64_t now = clock_.now();
    std::map<Partition, std::vector<Record>> batches;
    std::vector<std::vector<Header>> headers;
    for (size_t index = 0; index < records.size(); ++index) {
        const rest::TopicRecord& given = records[index];
        Record record{given.key, given.value, given.timestamp.value_or(now)};
        if (!given.headers.empty()) {
            std::vector<Header>& own = headers.emplace_back();
            for (const auto& header : given.headers) {
                own.push_back({header.key, header.value});
            }
            record.headers = own;
        }
        const Partition partition = choose_partition(given, target.topic.partitions);
        if (const std::string fault = misfit(record, partition, target, now); !fault.empty()) {
            throw Error(concat("nothing was written to the topic ", target.topic.name, ": ",
                               records.size() == 1 ? "the record" : concat("record ", index + 1),
                               " ", fault, "."));
        }
        batches[partition].push_back(record);
    }
    return batches.empty() ? Offsets() : Loan(*this).write(target.topic.name, batches);
}

Partition TopicWriter::choose_partition(const rest::TopicRecord& record, int32_t partitions) {
    if (record.partition) {
        return Partition{*record.partition};
    }
    if (record.key) {
        return partition_for(*record.key, partitions);
    }
    // As Java's producer does, stay with one partition for a batch's worth of bytes.
    constexpr uint64_t sticky_bytes = 16384;
    const uint64_t before = unkeyed_bytes_.fetch_add(record.value.value_or("").size() + 1);
    return Partition{static_cast<int32_t>(before / sticky_bytes % partitions)};
}

TopicInfo require_topic(Broker& broker, const std::string& topic) {
    if (std::optional<TopicInfo> info = broker.find_topic(topic)) {
        return std::move(*info);
    }
    std::vector<std::string> names;
    for (TopicInfo& other : broker.list_topics()) {
        names.push_back(std::move(other.name));
    }
    throw rest::StatementError(rest::ErrorCode::NotFound,
                               concat("there is no topic ", topic, " in ", broker.name(), ".",
                                      did_you_mean(topic, names)));
}

std::vector<TopicPartition> partitions_of(const std::string& topic, int32_t count) {
    std::vector<TopicPartition> partitions;
    partitions.reserve(count);
    for (int32_t partition = 0; partition < count; ++partition) {
        partitions.push_back({topic, Partition{partition}});
    }
    return partitions;
}

}  // namespace weir
