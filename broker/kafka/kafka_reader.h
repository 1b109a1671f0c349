#pragma once

#include "broker/kafka/admin.h"
#include "broker/kafka/fetchers.h"

namespace weir::kafka {

std::unique_ptr<Reader> make_reader(Cluster& cluster, Admin& admin, Fetchers& fetchers,
                                    std::function<void()> wake);

}  // namespace weir::kafka
