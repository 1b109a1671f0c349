#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "core/bytes.h"

namespace weir {

/// Sorts more entries than fit in memory, in runs that it spills to one file. It only
/// merges stretches of rising keys, which is quick for a changelog: each commit's keys are sorted.
/// Throws StorageError.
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
    /// Gives the buffer's entries in order, as they are encoded, and empties it.
    template <typename Take>
    void drain(Take take);
    void spill();

    std::filesystem::path file_;
    size_t memory_bytes_;
    Bytes buffer_;
    size_t used_ = 0;
    /// Where each stretch of rising keys starts in the buffer, and where the last entry does.
    std::vector<size_t> stretches_;
    size_t last_entry_ = 0;
    std::vector<uint64_t> run_ends_;
};

}  // namespace weir
