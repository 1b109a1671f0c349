#include "broker/kafka/group_notes.h"

#include <cstring>

#include "broker/kafka/coordinator_request.h"
#include "core/text.h"

namespace weir::kafka {
namespace {

constexpr int attempt_ms = 2000;

std::vector<std::string> instance_ids(const rd_kafka_ConsumerGroupDescription_t* group) {
    std::vector<std::string> ids;
    for (size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(group); ++i) {
        const char* id = rd_kafka_MemberDescription_group_instance_id(
            rd_kafka_ConsumerGroupDescription_member(group, i));
        if (id != nullptr && *id != '\0') {
            ids.emplace_back(id);
        }
    }
    return ids;
}

}  // namespace

std::optional<std::vector<std::string>> stable_members(Cluster& cluster, rd_kafka_t* client,
                                                       const std::string& group) {
    const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
        rd_kafka_AdminOptions_new(client, RD_KAFKA_ADMIN_OP_ANY));
    outlast_outages(options.get());
    const Queue queue(rd_kafka_queue_new(client));
    const char* name = group.c_str();
    rd_kafka_DescribeConsumerGroups(client, &name, 1, options.get(), queue.get());
    const Event event(rd_kafka_queue_poll(queue.get(), attempt_ms));
    if (!event || rd_kafka_event_error(event.get()) != no_error) {
        return std::nullopt;
    }
    size_t count = 0;
    const auto** groups = rd_kafka_DescribeConsumerGroups_result_groups(event.get(), &count);
    if (count != 1) {
        return std::nullopt;
    }
    if (const auto* error = rd_kafka_ConsumerGroupDescription_error(groups[0])) {
        cluster.warn("group", concat("cannot describe group ", group, ": ",
                                     std::string_view(rd_kafka_error_string(error))));
        return std::nullopt;
    }
    if (rd_kafka_ConsumerGroupDescription_state(groups[0]) !=
        RD_KAFKA_CONSUMER_GROUP_STATE_STABLE) {
        return std::nullopt;
    }
    return instance_ids(groups[0]);
}

std::optional<std::string> read_note(rd_kafka_t* client, const TopicPartition& where) {
    const PartitionList list = partition_list({&where, 1}, 0);
    if (rd_kafka_committed(client, list.get(), attempt_ms) != no_error ||
        list->elems[0].err != no_error) {
        return std::nullopt;
    }
    const rd_kafka_topic_partition_t& found = list->elems[0];
    return found.metadata == nullptr
               ? std::string()
               : std::string(static_cast<const char*>(found.metadata), found.metadata_size);
}

bool write_note(rd_kafka_t* client, const TopicPartition& where, const std::string& note,
                rd_kafka_queue_t* queue) {
    const PartitionList list = partition_list({&where, 1}, 0);
    rd_kafka_topic_partition_t& offset = list->elems[0];
    // The list frees it.
    offset.metadata = rd_kafka_mem_malloc(nullptr, note.size() + 1);
    offset.metadata_size = note.size();
    std::memcpy(offset.metadata, note.c_str(), note.size() + 1);
    return rd_kafka_commit_queue(client, list.get(), queue, nullptr, nullptr) == no_error;
}

}  // namespace weir::kafka
