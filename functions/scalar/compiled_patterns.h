#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

namespace weir {

/// What one call site made of its last few patterns. A copy starts empty, so that no two call sites
/// share one.
template <typename Compiled>
class CompiledPatterns {
public:
    CompiledPatterns() = default;
    CompiledPatterns(const CompiledPatterns& /*other*/) {}
    CompiledPatterns& operator=(const CompiledPatterns&) = delete;
    ~CompiledPatterns() = default;

    /// Valid until the next call.
    Compiled& operator[](std::string_view pattern) {
        for (Slot& slot : slots_) {
            if (slot.compiled && slot.pattern == pattern) {
                return *slot.compiled;
            }
        }
        auto compiled = std::make_unique<Compiled>(pattern);
        Slot& oldest = slots_[misses_++ % slots_.size()];
        oldest = {.pattern = std::string(pattern), .compiled = std::move(compiled)};
        return *oldest.compiled;
    }

private:
    struct Slot {
        std::string pattern;
        std::unique_ptr<Compiled> compiled;
    };

    std::array<Slot, 8> slots_;
    size_t misses_ = 0;
};

}  // namespace weir
