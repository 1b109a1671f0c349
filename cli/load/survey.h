#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/load/cell.h"
#include "cli/load/names.h"
#include "cli/load/numbers.h"
#include "cli/load/options.h"

namespace weir::cli::load {

/// A value that a note can point to.
struct Witness {
    size_t line = 0;
    std::string text;
};

/// The values of a column that are numbers with one decimal mark.
struct NumberTally {
    size_t count = 0;
    /// Those that are no numbers with the other mark.
    size_t votes = 0;
    size_t whole_digits = 0;
    size_t fraction_digits = 0;
    bool has_exponent = false;
    bool exceeds_bigint = false;
    bool exceeds_double = false;
    Witness other;
};

/// What all the values of a column, a field or an array's elements have been.
struct Profile {
    /// As a column would be called, and as the file first had it.
    std::string name;
    std::string written;

    /// Those that are not nested, nor a word for NULL.
    size_t scalars = 0;
    size_t json_strings = 0;
    /// With a decimal point, and with a decimal comma.
    std::array<NumberTally, 2> numbers;
    size_t non_finite = 0;
    /// The first number that a numeric type would take something from.
    Witness code;
    std::string currency;
    size_t trues = 0;
    size_t falses = 0;
    bool has_plain_boolean = false;
    size_t dates = 0;
    size_t times = 0;
    bool has_timestamp = false;
    size_t day_first_votes = 0;
    size_t month_first_votes = 0;
    Witness not_a_date;

    size_t arrays = 0;
    size_t objects = 0;
    /// None or one.
    std::vector<Profile> element;
    std::vector<Profile> fields;
    /// It has more fields than are followed.
    bool is_crowded = false;
    PlaceCache places;
};

/// How a column writes what can be read in two ways. Missing where nothing in the file tells.
struct Notation {
    std::optional<char> decimal_mark;
    /// With no mark known, 1.234 is still taken for a fraction.
    bool favours_point = false;
    std::optional<DateOrder> date_order;
};

/// Looks at every row of a file, in bounded memory, before any is converted.
class Survey {
public:
    /// `names` and `delimiter` are those of a CSV file. The options outlive the survey.
    Survey(const Options& options, std::span<const std::string> names,
           std::optional<char> delimiter);

    void add(const Cell& row, size_t line);

    /// Its fields are the file's columns.
    const Profile& rows() const { return rows_; }
    /// By the options, or else the column's own values, or else the other columns'.
    Notation notation(const Profile& column) const;

private:
    void add(Profile& profile, const Cell& cell, size_t depth);
    std::optional<size_t> find_field(Profile& object, std::string_view written, size_t depth);
    void add_scalar(Profile& profile, const Cell& cell);
    bool add_number(Profile& profile, std::string_view text, bool is_json);
    void notice(Witness& witness, std::string_view text) const;

    const Options* options_;
    std::optional<char> delimiter_;
    Profile rows_;
    size_t profile_bytes_ = 0;
    size_t line_ = 0;
    Number number_;
};

/// The cell is NULL whatever its column's type.
bool is_null(const Cell& cell, const Options& options);

}  // namespace weir::cli::load
