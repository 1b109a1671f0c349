#pragma once

#include "rest/service.h"
#include "server/node.h"

namespace weir {

/// Runs PRINT on the calling thread, until its limit, the client's leaving or the server's stop.
/// Unless it `follows`, it also ends where the topic ended at the call.
void print_topic(Node& node, const ast::Print& statement, bool follows, const rest::OpenSink& open);

}  // namespace weir
