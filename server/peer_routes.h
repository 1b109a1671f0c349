#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/response.h"
#include "server/node.h"

// What the servers of a service ask of each other, apart from what their engines do.
namespace weir {

/// Does nothing. Like every route, it answers once the server has the caller's statements.
inline constexpr std::string_view catch_up_route = "catch-up";
inline constexpr std::string_view status_route = "status";
inline constexpr std::string_view terminate_route = "terminate";

/// See Service::answer_peer. `terminate` ends this server, when the whole service is ended.
void answer_peer(Node& node, const net::Request& request,
                 const std::shared_ptr<net::Response>& response,
                 const std::function<void()>& terminate);

struct PeerAnswer {
    NodeInfo node;
    /// None for this server, for one that is gone, and for one that did not answer in time.
    std::optional<Bytes> answer;
    std::string failure;
};

/// Calls all other servers at once, and waits briefly. It has an entry for this one too, first.
std::vector<PeerAnswer> ask_all(Node& node, std::string_view route);

}  // namespace weir
