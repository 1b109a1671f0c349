#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/load/disk_file.h"

namespace weir::cli::load {

/// The rows of one request.
struct Batch {
    /// Each ends with a line break.
    std::string rows;
    /// Where each stood in the file.
    std::vector<uint64_t> lines;
};

/// Keeps converted rows on disk until all are known to be good.
class RowSpool {
public:
    void add(uint64_t line, std::string_view row);
    size_t size() const { return size_; }

    /// In the order in which they were added.
    void for_each(const std::function<void(const Batch&)>& take) const;

private:
    DiskFile file_ = DiskFile::temporary();
    Batch last_;
    size_t size_ = 0;
};

}  // namespace weir::cli::load
