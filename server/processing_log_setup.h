#pragma once

#include "server/node.h"

namespace weir {

/// Creates the processing log's topic and its stream, where the settings ask for them and they do
/// not exist. Throws Error if the settings do not allow that.
void set_up_processing_log(Node& node);

/// Deletes the topic, if the server creates it.
void erase_processing_log(Broker& broker, const Settings& settings);

}  // namespace weir
