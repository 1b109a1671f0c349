#pragma once

#include "runtime/local_table.h"
#include "runtime/peers.h"

// Both ends of reading a table's partitions on another server.
namespace weir {

inline constexpr std::string_view table_route = "rows";
/// The same for a processor's state.
inline constexpr std::string_view state_route = "state";

/// As `read_table`, but throws Unavailable if that server does not give all that is asked, or if
/// `is_moot` says that there is no point in waiting for it.
MissingKeys read_remote_table(Peers& peers, const std::string& url, const Query& query,
                              const TableRequest& request, const RowsVisitor& visit,
                              const std::function<bool()>& is_moot);

/// Throws Unavailable before any reply unless all the partitions can be read here.
void answer_table_request(Board& board, BytesView request, bool of_processor,
                          const PeerReply& reply);

}  // namespace weir
