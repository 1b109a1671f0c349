#pragma once

#include <string>
#include <string_view>

namespace weir {

/// A sentence that says why Kafka would refuse this name for a topic. Empty if it would not.
std::string topic_name_fault(std::string_view name);

/// Kafka refuses the second of two such topics, since its metrics write '.' as '_'.
bool topic_names_collide(std::string_view left, std::string_view right);

}  // namespace weir
