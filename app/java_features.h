#pragma once

#include <vector>

#include "app/properties.h"

namespace weir {

/// Throws Error if the configuration counts on Java code inside the server: embedded Connect, UDF
/// jars or interceptors. It names each with its way out. Of two values for a name, the later
/// counts.
void refuse_java_features(const std::vector<Property>& properties);

}  // namespace weir
