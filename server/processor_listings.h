#pragma once

#include "parser/ast.h"
#include "planner/catalog.h"
#include "rest/entity.h"

namespace weir {

/// SHOW PROCESSORS
rest::ProcessorList list_processors(const Catalog& catalog);

/// DESCRIBE PROCESSOR. Throws SqlError if there is none with that name.
rest::ProcessorDescription describe_processor(const Catalog& catalog, const ast::Name& name);

}  // namespace weir
