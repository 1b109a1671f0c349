#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/load/csv_layout.h"
#include "cli/load/disk_file.h"
#include "cli/load/row_converter.h"
#include "cli/load/survey.h"

namespace weir::cli::load {

/// Hears how the reading of a file goes.
struct Observer {
    Notes note;
    /// From 0 to 1, for each pass over the file.
    std::function<void(double)> progress;
    /// May throw, to end the reading.
    std::function<void(size_t line, std::string_view cause)> bad_row;
};

/// A file of rows. Whatever fails throws Error, which names the line if it can.
class DataFile {
public:
    /// Reads all of it, to learn how it is written. `known` is the columns of the source, if that
    /// exists. The file and the options outlive it.
    DataFile(const DiskFile& file, const Options& options, std::span<const Field> known,
             Observer observer);

    /// A stream that can hold all its rows.
    Target infer_target(std::string name) const;

    /// Reads it again, and gives each good row as a line for /inserts-stream.
    void convert(const Target& target,
                 const std::function<void(size_t line, std::string_view json)>& take) const;

private:
    /// DataError from `take` makes a bad row.
    void read_rows(const std::function<void(const Cell& row, size_t line)>& take,
                   const std::function<void(size_t line, std::string_view cause)>& bad_row) const;
    std::span<const std::string> header() const;

    const DiskFile* file_;
    const Options* options_;
    Observer observer_;
    std::string encoding_;
    std::string sample_;
    /// Missing for JSON.
    std::optional<CsvLayout> layout_;
    std::optional<Survey> survey_;
    /// Why the first row that could not even be read was bad.
    std::string first_fault_;
};

}  // namespace weir::cli::load
