#include "rest/cluster_status.h"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "core/text.h"

namespace weir::rest {
namespace {

using Json = nlohmann::ordered_json;

bool is_standby(const TaskProgress& task) {
    return task.state == "STANDBY";
}

bool is_replaying(const TaskProgress& task) {
    return is_standby(task) || task.state == "RESTORING";
}

Json placement_json(const HostStatus::Query& query) {
    Json json;
    for (const bool of_standbys : {false, true}) {
        std::set<std::string> stores;
        Json partitions = Json::array();
        for (const TaskProgress& task : query.tasks) {
            if (is_standby(task) != of_standbys) {
                continue;
            }
            stores.insert(task.stores.begin(), task.stores.end());
            for (const std::string& topic : task.input_topics) {
                partitions.push_back({{"topic", topic}, {"partition", task.partition}});
            }
        }
        json[of_standbys ? "standByStores" : "activeStores"] = stores;
        json[of_standbys ? "standByPartitions" : "activePartitions"] = std::move(partitions);
    }
    return json;
}

/// Of a running task in its source topics, which add up in a join, and else in its changelogs.
Json lag_json(const HostStatus::Query& query, const TaskProgress& task) {
    int64_t position = task.changelog_position;
    int64_t end = task.changelog_end;
    for (const PartitionProgress& each : query.partitions) {
        if (!is_replaying(task) && each.partition == task.partition &&
            std::ranges::count(task.input_topics, each.topic) != 0) {
            position += each.position;
            end += std::max(each.end_offset, each.position);
        }
    }
    return {{"currentOffsetPosition", position},
            {"endOffsetPosition", end},
            {"offsetLag", end - position},
            {"state", task.state}};
}

Json host_json(const HostStatus& status) {
    Json placements = Json::object();
    Json lags = Json::object();
    for (const HostStatus::Query& query : status.queries) {
        placements[query.id] = placement_json(query);
        for (const TaskProgress& task : query.tasks) {
            for (const std::string& store : task.stores) {
                Json& lag = lags[concat(query.id, '#', store)];
                lag["lagByPartition"][std::to_string(task.partition)] = lag_json(query, task);
                const size_t partitions = lag["lagByPartition"].size();
                lag["size"] = partitions;
            }
        }
    }
    return {
        {"hostAlive", status.is_alive},
        {"lastStatusUpdateMs", status.time},
        {"slots", status.slots},
        {"activeStandbyPerQuery", std::move(placements)},
        {"hostStoreLags", {{"stateStoreLags", std::move(lags)}, {"updateTimeMs", status.time}}}};
}

}  // namespace

std::string cluster_status_json(std::span<const HostStatus> hosts) {
    Json all = Json::object();
    for (const HostStatus& status : hosts) {
        // A new server may have the address of one that is gone.
        if (status.is_alive || !all.contains(status.host)) {
            all[status.host] = host_json(status);
        }
    }
    const Json reply = {{"clusterStatus", std::move(all)}};
    return reply.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace weir::rest
