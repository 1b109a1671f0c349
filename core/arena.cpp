#include "core/arena.h"

#include <algorithm>

namespace weir {
namespace {

constexpr size_t smallest_block = 256;
constexpr size_t largest_block = size_t{128} * 1024;
/// Each of thousands of idle tasks has several arenas, and the allocator reuses blocks as quickly.
constexpr size_t kept_bytes = size_t{2} * 1024;

}  // namespace

void Arena::reset() {
    size_t total = 0;
    const auto over = std::ranges::find_if(blocks_, [&](const Block& block) {
        total += block.size;
        return total > kept_bytes;
    });
    blocks_.erase(over, blocks_.end());
    opened_ = 0;
    opened_bytes_ = 0;
    next_ = nullptr;
    left_ = 0;
}

void Arena::grow(size_t size) {
    if (opened_ == blocks_.size() || blocks_[opened_].size <= size) {
        const size_t usual = std::clamp(opened_bytes_, smallest_block, largest_block);
        const size_t block_size = std::max(usual, size + 8);
        blocks_.insert(blocks_.begin() + static_cast<ptrdiff_t>(opened_),
                       {std::make_unique_for_overwrite<char[]>(block_size), block_size});
    }
    const Block& block = blocks_[opened_++];
    opened_bytes_ += block.size;
    next_ = block.memory.get();
    left_ = block.size;
}

}  // namespace weir
