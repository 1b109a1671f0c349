#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "core/memory_budget.h"
#include "state/state_store.h"

namespace weir {

/// For a query that has no way to give memory back. Throws Error if the budget has no room for so
/// many bytes. `job` is what the query does with its rows: "sort" or "group".
void claim_or_fail(MemoryClaim& claim, size_t bytes, std::string_view job);

/// The state of a pull query's groups. `put` throws as `claim_or_fail` does.
class MemoryStore final : public StateStore {
public:
    std::optional<BytesView> get(BytesView key) override;
    void put(BytesView key, BytesView value) override;
    void erase(BytesView key) override;
    void scan(BytesView from, BytesView to, const EntryVisitor& visit) override;
    void expire_below(BytesView bound) override;

private:
    std::map<Bytes, Bytes, std::less<>> entries_;
    Bytes expired_below_;
    size_t bytes_ = 0;
    MemoryClaim claim_{MemoryUse::Dirty};
};

}  // namespace weir
