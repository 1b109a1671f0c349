#include "runtime/memory_store.h"

#include "core/error.h"
#include "core/memory_limit.h"
#include "core/text.h"

namespace weir {
namespace {

size_t entry_bytes(BytesView key, BytesView value) {
    constexpr size_t tree_node = 32;
    return tree_node + (2 * sizeof(Bytes)) + key.size() + value.size();
}

}  // namespace

void claim_or_fail(MemoryClaim& claim, size_t bytes, std::string_view job) {
    claim.set(bytes);
    // Others may have filled the share for a moment, which must not fail a small query.
    constexpr size_t always_allowed = size_t{1} << 20U;
    if (bytes > always_allowed && claim.is_too_large()) {
        throw Error(concat("the query has too many rows to ", job, ": they take more than ",
                           bytes >> 20U, " MB, which is all that ",
                           setting::memory_limit.info().name,
                           " leaves for them. Narrow it with WHERE",
                           job == "sort" ? " or LIMIT" : "", ", or raise the limit."));
    }
}

std::optional<BytesView> MemoryStore::get(BytesView key) {
    const auto found = entries_.find(key);
    return found != entries_.end() ? std::optional<BytesView>(found->second) : std::nullopt;
}

void MemoryStore::put(BytesView key, BytesView value) {
    if (key < expired_below_) {
        return;
    }
    const auto [entry, is_new] = entries_.try_emplace(Bytes(key));
    bytes_ += entry_bytes(key, value) - (is_new ? 0 : entry_bytes(key, entry->second));
    entry->second = value;
    claim_or_fail(claim_, bytes_, "group");
}

void MemoryStore::erase(BytesView key) {
    if (const auto found = entries_.find(key); found != entries_.end()) {
        bytes_ -= entry_bytes(found->first, found->second);
        entries_.erase(found);
    }
}

void MemoryStore::scan(BytesView from, BytesView to, const EntryVisitor& visit) {
    for (auto entry = entries_.lower_bound(from);
         entry != entries_.end() && (to.empty() || entry->first < to); ++entry) {
        if (!visit(entry->first, entry->second)) {
            return;
        }
    }
}

void MemoryStore::expire_below(BytesView bound) {
    if (bound > expired_below_) {
        expired_below_ = bound;
    }
    while (!entries_.empty() && entries_.begin()->first < expired_below_) {
        erase(entries_.begin()->first);
    }
}

}  // namespace weir
