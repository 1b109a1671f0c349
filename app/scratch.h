#pragma once

#include "app/files.h"
#include "app/signals.h"
#include "core/settings.h"

namespace weir {

/// A temporary folder for servers that live no longer than one command. It is removed also when a
/// signal ends the process. Make it before any other thread.
class Scratch {
public:
    Scratch();

    /// For one server at a time, on the embedded log and a registry in the process, whose queries
    /// start at the earliest offset.
    Settings settings() const;

private:
    TemporaryFolder folder_;
    StopSignals signals_;
};

}  // namespace weir
