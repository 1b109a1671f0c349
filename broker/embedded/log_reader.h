#pragma once

#include "broker/embedded/log.h"

namespace weir::embedded {

std::unique_ptr<Reader> make_log_reader(Log& log, std::function<void()> wake);

}  // namespace weir::embedded
