#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/type.h"

namespace weir::cli::load {

enum class FileFormat : uint8_t { Csv, Tsv, Json };
enum class DateOrder : uint8_t { Dmy, Mdy, Ymd };
/// What a number counts when it stands for a date or a timestamp.
enum class Epoch : uint8_t { Millis, Seconds, Days, Excel };

/// Each is the flag of its name. What is missing is worked out from the file.
struct Options {
    std::optional<FileFormat> format;
    std::string encoding;
    std::optional<char> delimiter;
    bool no_quotes = false;
    std::optional<size_t> header_line;
    bool no_header = false;
    std::vector<std::string> columns;

    std::optional<char> decimal_mark;
    std::optional<DateOrder> date_order;
    /// The first of the hundred years that two digits may stand for.
    std::optional<int> base_year;
    std::optional<Epoch> epoch;
    std::string time_zone;
    std::vector<std::string> nulls;

    bool skip_bad_rows = false;
    bool ignore_unknown_columns = false;

    // For a stream that does not exist yet.
    std::map<std::string, Type> types;
    std::string timestamp;
    std::string topic;
    std::optional<int32_t> partitions;
};

/// A file, and the stream or table that it goes to.
struct Job {
    std::string source;
    /// "-" is standard input.
    std::string path;
};

}  // namespace weir::cli::load
