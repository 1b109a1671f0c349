#pragma once

#include <functional>
#include <string>

#include "core/settings.h"

namespace weir {
namespace setting {

inline const Setting hidden_topics(
    SettingKind::Text,
    {.name = "ksql.hidden.topics",
     .fallback = "_weir-.*,_confluent.*,__confluent.*,_schemas,__consumer_offsets,"
                 "__transaction_state,connect-configs,connect-offsets,connect-status,"
                 "connect-statuses",
     .help = "Regular expressions, with commas between, for the topics that only `SHOW ALL TOPICS` "
             "lists. This service's internal topics are always among them."});

}  // namespace setting

/// Whether the setting hides a topic. Throws Error for a malformed pattern.
std::function<bool(const std::string&)> hidden_topic_test(const Settings& settings);

}  // namespace weir
