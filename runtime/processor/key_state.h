#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include <absl/container/btree_map.h>

#include "core/arena.h"
#include "core/value.h"
#include "runtime/expiring_store.h"
#include "state/stored_value.h"

namespace weir::processor {

/// One key's state, as one call of the user's code sees it. Its writes reach the store only with
/// `commit`, so a call that fails leaves none. Entries are named as in state_layout.h.
class KeyState {
public:
    /// The views are valid during the call. False stops the scan.
    using Visitor = std::function<bool(BytesView suffix, BytesView value)>;

    KeyState(ExpiringStore& store, size_t most_entry_bytes)
        : store_(store), most_entry_bytes_(most_entry_bytes) {}

    /// Drops what was not committed.
    void begin(Row key, int64_t now);
    void commit();

    /// As `put_key` writes it.
    BytesView key() const { return BytesView(entry_).substr(0, key_size_); }
    /// Of all its commits so far.
    size_t committed_bytes() const { return committed_bytes_; }

    /// The view is valid until the next call.
    std::optional<BytesView> get(uint32_t id, BytesView suffix);
    /// Throws DataError if a changelog could not hold the entry.
    void put(uint32_t id, BytesView suffix, BytesView value, std::optional<int64_t> ttl);
    void erase(uint32_t id, BytesView suffix);
    /// In the order of the suffixes.
    void scan(uint32_t id, const Visitor& visit);

private:
    struct Write {
        StoredValue value;
        int64_t deadline = 0;
    };

    BytesView entry(uint32_t id, BytesView suffix);
    Write& write_to(BytesView key);

    ExpiringStore& store_;
    size_t most_entry_bytes_;
    size_t committed_bytes_ = 0;
    int64_t now_ = 0;
    /// The key of the last entry, which starts with the row's.
    Bytes entry_;
    size_t key_size_ = 0;
    Arena arena_;
    absl::btree_map<BytesView, Write> writes_;
};

}  // namespace weir::processor
