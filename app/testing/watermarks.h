#pragma once

#include <cstdint>
#include <vector>

#include "parser/ast.h"
#include "server/server.h"

// What ADVANCE WATERMARK has to find out.
namespace weir::testing {

/// The stream that the statement names, or else all. Each comes after those that feed it, so that
/// what their time brings forth is not late for it.
std::vector<const Source*> streams_to_advance(const Catalog& catalog,
                                              const ast::AdvanceTime& advance);

/// Where the stream's rows have brought its watermark, or 0.
int64_t watermark_of_rows(Server& server, const Source& stream);

}  // namespace weir::testing
