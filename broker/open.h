#pragma once

#include <memory>
#include <string>

#include "broker/broker.h"
#include "core/clock.h"
#include "core/settings.h"

namespace weir {

/// Kafka if `bootstrap.servers` is set, and else the embedded log in `log_folder`, which is created
/// if need be. It does not wait for Kafka to answer. The clock outlives the broker.
/// Throws Error for a client setting that does not fit or a folder that another server is using,
/// and StorageError for a log that is damaged or too new.
std::unique_ptr<Broker> open_broker(const Settings& settings, const std::string& log_folder,
                                    const Clock& clock);

}  // namespace weir
