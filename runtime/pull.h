#pragma once

#include "runtime/board.h"

namespace weir {

/// See Engine::pull.
void answer_pull_query(Board& board, const plan::Step& root, const Settings& settings,
                       RowSink& sink);

}  // namespace weir
