#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

// Tells a header from a title above it and from a row below it, by what the lines say.
namespace weir::cli::load {

struct SampleRecord {
    size_t line = 0;
    /// None if it has a stray quote.
    std::vector<std::string> fields;
    size_t filled = 0;
    bool follows_gap = false;
    /// A blank follows each delimiter, as in a sentence.
    bool is_spaced = false;
};

/// The first field that is a number or a date, or null. Years may head columns, beside a name.
const std::string* first_value(std::span<const std::string> header);

/// Whether anything but its place shows the first record to be a header: its names, or what it
/// stands above.
bool is_evident_header(std::span<const SampleRecord> records);

/// The header's place in `records`, given the place that their widths suggest. Throws Error if
/// two lines may each be it.
size_t settle_header(std::span<const SampleRecord> records, size_t place);

}  // namespace weir::cli::load
