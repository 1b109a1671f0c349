#include "core/crash_point.h"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "core/text.h"

namespace weir {

void crash_point(std::string_view name) {
    static const char* const wanted = std::getenv("WEIR_CRASH_AT");
    static std::atomic<int64_t> calls = 0;
    if (wanted != nullptr && std::string_view(wanted).starts_with(concat(name, ':')) &&
        wanted == concat(name, ':', ++calls)) {
        static_cast<void>(std::raise(SIGKILL));
    }
}

}  // namespace weir
