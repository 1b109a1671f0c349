#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace weir::cli::load {

/// An open file that can be read again and again. Whatever fails throws Error.
class DiskFile {
public:
    /// Standard input ("-") and pipes are copied to a temporary file first.
    static DiskFile open(const std::string& path);
    /// An empty file under $TMPDIR or /tmp. It has no name, so nothing is ever left behind.
    static DiskFile temporary();

    DiskFile(DiskFile&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    DiskFile& operator=(DiskFile&& other) noexcept;
    ~DiskFile();

    int descriptor() const { return descriptor_; }
    uint64_t size() const;
    void append(std::string_view data) const;
    /// Exactly `size` bytes.
    void read(uint64_t offset, void* out, size_t size) const;

private:
    explicit DiskFile(int descriptor) : descriptor_(descriptor) {}

    int descriptor_;
};

}  // namespace weir::cli::load
