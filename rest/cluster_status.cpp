#include "rest/cluster_status.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/text.h"

namespace weir::rest {
namespace {

using Json = nlohmann::ordered_json;

Json placement_json(const HostStatus::Query& query) {
    Json partitions = Json::array();
    for (const PartitionProgress& each : query.partitions) {
        partitions.push_back({{"topic", each.topic}, {"partition", each.partition}});
    }
    return {{"activeStores", query.stores},
            {"activePartitions", std::move(partitions)},
            {"standByStores", Json::array()},
            {"standByPartitions", Json::array()}};
}

/// The inputs of a join add up, partition by partition.
Json lag_json(const HostStatus::Query& query) {
    std::map<int32_t, PartitionProgress> sums;
    for (const PartitionProgress& each : query.partitions) {
        sums[each.partition].position += each.position;
        sums[each.partition].end_offset += std::max(each.end_offset, each.position);
    }
    Json lags = Json::object();
    for (const auto& [partition, sum] : sums) {
        lags[std::to_string(partition)] = {{"currentOffsetPosition", sum.position},
                                           {"endOffsetPosition", sum.end_offset},
                                           {"offsetLag", sum.end_offset - sum.position}};
    }
    return {{"lagByPartition", std::move(lags)}, {"size", sums.size()}};
}

}  // namespace

std::string cluster_status_json(const std::string& host, const HostStatus& status) {
    Json placements = Json::object();
    Json lags = Json::object();
    for (const HostStatus::Query& query : status.queries) {
        placements[query.id] = placement_json(query);
        for (const std::string& store : query.stores) {
            lags[concat(query.id, '#', store)] = lag_json(query);
        }
    }
    Json reply;
    reply["clusterStatus"][host] = {
        {"hostAlive", true},
        {"lastStatusUpdateMs", status.time},
        {"activeStandbyPerQuery", std::move(placements)},
        {"hostStoreLags", {{"stateStoreLags", std::move(lags)}, {"updateTimeMs", status.time}}}};
    return reply.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace weir::rest
