#pragma once

#include <librdkafka/rdkafka.h>

#include "core/owned.h"

// Owners for librdkafka's objects. Only this folder includes it.
namespace weir::kafka {

using Handle = Owned<rd_kafka_t, rd_kafka_destroy>;
using Config = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using TopicHandle = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using Failure = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;
using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using GroupMetadata =
    Owned<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy>;

using Code = rd_kafka_resp_err_t;
constexpr Code no_error = RD_KAFKA_RESP_ERR_NO_ERROR;

}  // namespace weir::kafka
