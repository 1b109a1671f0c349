#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "cli/load/cell.h"
#include "cli/load/disk_file.h"

namespace weir::cli::load {

/// The encoding of a file, gzipped or not, as iconv names it. Empty if all of it is UTF-8 already.
/// Throws Error if it is no text, or in two encodings at once.
std::string detect_encoding(const DiskFile& file, const Notes& note);

/// A file from its start, unzipped, as valid UTF-8 with no byte-order mark and with each line ended
/// by "\n". A file has one of these at a time.
class TextInput {
public:
    /// `encoding` is as `detect_encoding` gives it.
    TextInput(const DiskFile& file, const std::string& encoding);
    TextInput(const TextInput&) = delete;
    TextInput& operator=(const TextInput&) = delete;
    ~TextInput();

    /// Some more, which is valid until the next call. Empty at the end. Throws Error.
    std::string_view next();
    /// From 0 to 1.
    double progress() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace weir::cli::load
