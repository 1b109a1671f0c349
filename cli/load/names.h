#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/type.h"

// From the names in a file to those of columns.
namespace weir::cli::load {

inline constexpr std::string_view row_time = "ROWTIME";

/// "Unit price ($)" is UNIT_PRICE. A name that weir keeps for itself, but for ROWTIME, gets a "_".
std::string column_name(std::string_view written);

/// With backticks only where SQL needs them.
std::string sql_name(std::string_view name);

/// Finds the column that a file means, whatever its case, blanks and punctuation.
class ColumnFinder {
public:
    explicit ColumnFinder(std::span<const Field> columns);

    std::optional<size_t> find(std::string_view written) const;

private:
    using Places = std::map<std::string, size_t, std::less<>>;

    Places exact_;
    Places loose_;
};

/// Rows mostly have the same names in the same order, so it remembers what each position held.
class PlaceCache {
public:
    template <typename Find>
    std::optional<size_t> place(size_t position, std::string_view name, Find find) {
        if (position >= entries_.size()) {
            const std::optional<size_t> found = find(name);
            if (position == entries_.size() && position < most_entries) {
                entries_.push_back({std::string(name), found});
            }
            return found;
        }
        Entry& entry = entries_[position];
        if (entry.name != name) {
            entry = {std::string(name), find(name)};
        }
        return entry.place;
    }

private:
    static constexpr size_t most_entries = 2000;

    struct Entry {
        std::string name;
        std::optional<size_t> place;
    };

    std::vector<Entry> entries_;
};

}  // namespace weir::cli::load
