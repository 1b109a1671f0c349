#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>

#include "cli/load/cell.h"

namespace weir::cli::load {

/// Gives a text bit by bit, as `TextInput::next` does.
using Chunks = std::function<std::string_view()>;

class RowReader {
public:
    virtual ~RowReader() = default;

    /// The row is valid until the next call. Nothing at the end. Throws DataError for a bad row,
    /// after which the next can be read, and any other Error if the rest of the file cannot.
    virtual std::optional<Cell> next() = 0;
    /// Where the last row started, from 1.
    virtual size_t line() const = 0;
};

}  // namespace weir::cli::load
