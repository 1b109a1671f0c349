#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "core/bytes.h"

namespace weir {

/// Sorts more entries than fit in memory, in runs that it spills to one file. Throws StorageError.
class ExternalSort {
public:
    using Visitor = std::function<void(BytesView key, std::optional<BytesView> value)>;

    /// It makes the file if it needs one, and leaves it for the caller to remove.
    ExternalSort(std::filesystem::path file, size_t memory_bytes);

    void add(BytesView key, std::optional<BytesView> value);
    size_t runs() const { return run_ends_.size(); }
    /// Merging more runs would take more than its memory.
    bool is_full() const;

    /// The last call. Visits the keys in order, each with the last value that it was given.
    void merge(const Visitor& visit);

private:
    /// Most comparisons are decided by the key's first bytes, without a look at the buffer.
    struct Entry {
        uint64_t high = 0;
        uint64_t low = 0;
        size_t offset = 0;
    };

    /// Gives the buffer's entries in order, as they are encoded, and empties it.
    void drain(const std::function<void(BytesView encoded)>& take);
    void spill();

    std::filesystem::path file_;
    size_t memory_bytes_;
    Bytes buffer_;
    std::vector<Entry> entries_;
    std::vector<uint64_t> run_ends_;
};

}  // namespace weir
