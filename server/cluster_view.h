#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/node.h"

namespace weir {

/// What one server says of its part of a query.
struct QueryReport {
    /// "RUNNING", "PAUSED" or "ERROR".
    std::string state;
    std::string error;
    rest::QueryCounters counters;
    Offsets positions;
    std::vector<rest::TaskProgress> tasks;
};

struct HostReport {
    NodeInfo node;
    /// "name:port", or the node's name if it has no address.
    std::string host;
    bool has_answered = false;
    std::map<std::string, QueryReport> queries;
};

/// What all servers say of their queries. It asks them once, when that is first needed, so it
/// serves for one statement.
class ClusterView {
public:
    explicit ClusterView(Node& node) : node_(node) {}

    Node& node() const { return node_; }
    /// This server first.
    const std::vector<HostReport>& hosts();

private:
    Node& node_;
    std::vector<HostReport> hosts_;
};

/// Of a persistent or a transient query, on this server.
QueryReport report_query(const Node& node, const std::string& id);

/// This server's answer to another's ClusterView.
Bytes report_queries(const Node& node);

}  // namespace weir
