#include "core/clock.h"

#include <chrono>

namespace weir {
namespace {

class SystemClock final : public Clock {
public:
    int64_t now() const override {
        const auto elapsed = std::chrono::system_clock::now().time_since_epoch();
        return std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
    }
};

}  // namespace

const Clock& system_clock() {
    static const SystemClock clock;
    return clock;
}

}  // namespace weir
