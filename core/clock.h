#pragma once

#include <cstdint>

namespace weir {

/// The wall clock, behind a seam so that tests can move it. Any thread may call it.
class Clock {
public:
    virtual ~Clock() = default;

    /// Milliseconds since 1970.
    virtual int64_t now() const = 0;
};

const Clock& system_clock();

}  // namespace weir
