#include "formats/json_object_reader.h"

#include <algorithm>
#include <utility>

#include "core/powers_of_ten.h"
#include "core/text.h"
#include "formats/coercion.h"
#include "formats/json_words.h"

namespace weir {
namespace {

// These bound the memory that records with ever new names can take.
constexpr size_t spare_leads = 512;
constexpr size_t longest_lead = 128;

bool ends_value(char byte) {
    return byte == ',' || byte == '}';
}

// The `read_plain` functions read the usual spellings of a value and return the position after it.
// For anything else, right or wrong, they return null and leave it to a JsonValueReader.

const char* read_plain_string(const char* start, const char* end, Value& value) {
    if (*start != '"') {
        return nullptr;
    }
    const char* close = json_words::skip_plain_text(start + 1, end);
    value = Value::string({start + 1, close});
    return *close == '"' ? close + 1 : nullptr;
}

[[gnu::always_inline]] inline const char* read_plain_whole(const char* start, TypeId type,
                                                           bool is_used, Value& value) {
    const bool is_negative = *start == '-';
    const char* digits = start + static_cast<size_t>(is_negative);
    const unsigned count = json_words::count_digits(digits);
    // The digits must fit the type, and only zero itself may start with a zero.
    const unsigned most_for_type = type == TypeId::Integer ? 9 : 15;
    const unsigned most = *digits == '0' ? 1 : most_for_type;
    if (count - 1 >= most || !ends_value(digits[count])) {
        return nullptr;
    }
    if (is_used) {
        const auto number = static_cast<int64_t>(json_words::number(digits, count));
        value = Value::whole(type, is_negative ? -number : number);
    }
    return digits + count;
}

/// Up to 15 digits and a power of ten are exact as doubles, so their quotient is rounded once.
const char* read_plain_double(const char* start, Value& value) {
    const bool is_negative = *start == '-';
    const char* digits = start + static_cast<size_t>(is_negative);
    const unsigned count = json_words::count_digits(digits);
    if (count == 0 || (*digits == '0' && count > 1)) {
        return nullptr;
    }
    auto number = static_cast<double>(json_words::number(digits, count));
    const char* after = digits + count;
    if (*after == '.') {
        const unsigned places = json_words::count_digits(++after);
        if (places == 0 || count + places > 15) {
            return nullptr;
        }
        const auto fraction = static_cast<double>(json_words::number(after, places));
        const double unit = powers_of_ten<double, 15>[places];
        number = ((number * unit) + fraction) / unit;
        after += places;
    }
    value = Value::real(is_negative ? 0.0 - number : number);
    return ends_value(*after) ? after : nullptr;
}

/// TypeId::Null stands for a member that no column wants.
[[gnu::always_inline]] inline const char* read_plain(const char* start, const char* end,
                                                     TypeId type, bool is_used, Value& value) {
    if (type == TypeId::String || (type == TypeId::Null && *start == '"')) {
        return read_plain_string(start, end, value);
    }
    if (type == TypeId::Integer || type == TypeId::Bigint || type == TypeId::Timestamp) {
        return read_plain_whole(start, type, is_used, value);
    }
    if (type == TypeId::Double || type == TypeId::Null) {
        return read_plain_double(start, value);
    }
    return nullptr;
}

}  // namespace

JsonObjectReader::JsonObjectReader(std::span<const Field> fields, std::span<const int> targets,
                                   JsonDialect dialect)
    : targets_(targets.begin(), targets.end()) {
    columns_.reserve(fields.size());
    for (const Field& field : fields) {
        columns_.push_back({.name = field.name, .reader = JsonValueReader(field.type, dialect)});
        places_.emplace(columns_.back().name, columns_.size() - 1);
    }
    start_.next = &unknown_;
}

inline bool JsonObjectReader::Lead::is_at(const char* position, const char* end) const {
    const uint64_t difference = ((json_words::load(position) & masks[0]) ^ words[0]) |
                                ((json_words::load(position + 8) & masks[1]) ^ words[1]);
    return difference == 0 &&
           (text.size() <= 16 || std::string_view(position, end).starts_with(text));
}

void JsonObjectReader::read(JsonScanner& in, Value* row) {
    if (leads_by_text_.size() >= columns_.size() + spare_leads) {
        leads_by_text_.clear();
        leads_.clear();
        start_.next = &unknown_;
    }
    const uint64_t object = ++object_;
    const char* const end = in.end();
    const char* position = in.position();
    // The position never passes the end here, so no read passes the padding.
    for (Lead* last = &start_;;) {
        Lead* lead = last->next;
        const char* start = position + lead->text.size();
        if (!lead->is_at(position, end) || start >= end) [[unlikely]] {
            if (*position == '}' && position < end) {
                in.move_to(position + 1);
                return;
            }
            in.move_to(position);
            lead = read_lead(in, last == &start_);
            if (lead == nullptr) {
                return;
            }
            last->next = lead;
            start = in.position();
        }
        last = lead;

        const Match& match = lead->match;
        Value value;
        position = read_plain(start, end, match.type, match.target >= 0, value);
        const bool is_contested = lead->second_match.column != nullptr ||
                                  (match.target >= 0 && match.column->object == object);
        if (position == nullptr || position >= end || is_contested) [[unlikely]] {
            in.move_to(start);
            read_member(*lead, in, row);
            position = in.position();
        } else if (match.target >= 0) {
            match.column->object = object;
            row[match.target] = value;
        }
    }
}

/// Null at the end of the object.
JsonObjectReader::Lead* JsonObjectReader::read_lead(JsonScanner& in, bool is_first) {
    const char* start = in.position();
    std::string_view name;
    if (!in.next_member(is_first, name)) {
        return nullptr;
    }
    const std::string_view text(start, in.position());
    const auto known = leads_by_text_.find(text);
    return known == leads_by_text_.end() ? remember(text, name) : known->second;
}

JsonObjectReader::Lead* JsonObjectReader::remember(std::string_view text, std::string_view name) {
    Lead* lead = &passing_;
    if (text.size() <= longest_lead && leads_.size() < columns_.size() + spare_leads) {
        lead = &leads_.emplace_back();
        lead->text = text;
        lead->words = {};
        const size_t compared = std::min(text.size(), sizeof lead->words);
        std::memcpy(lead->words.data(), text.data(), compared);
        std::memset(lead->masks.data(), 0xFF, compared);
        leads_by_text_.emplace(lead->text, lead);
    }
    lead->next = &unknown_;
    const std::string upper = to_upper(name);
    lead->match = find(name, true);
    lead->second_match = upper == name ? Match() : find(upper, false);
    if (lead->match.column == nullptr) {
        std::swap(lead->match, lead->second_match);
    }
    return lead;
}

JsonObjectReader::Match JsonObjectReader::find(std::string_view name, bool is_exact) {
    const auto place = places_.find(name);
    if (place == places_.end()) {
        return {};
    }
    Column& column = columns_[place->second];
    return {.column = &column,
            .target = targets_[place->second],
            .type = column.reader.type().id(),
            .is_exact = is_exact};
}

void JsonObjectReader::read_member(const Lead& lead, JsonScanner& in, Value* row) const {
    if (lead.second_match.column != nullptr) {
        const char* start = in.position();
        read_column(lead.second_match, in, row);
        in.move_to(start);
    }
    read_column(lead.match, in, row);
}

void JsonObjectReader::read_column(const Match& match, JsonScanner& in, Value* row) const {
    Column* column = match.column;
    // The last member with the exact name counts, or else the first in another case.
    if (column == nullptr || (column->object == object_ && !match.is_exact)) {
        in.skip_value();
        return;
    }
    column->object = object_;
    try {
        const Value value = column->reader.read(in);
        if (match.target >= 0) {
            row[match.target] = value;
        }
    } catch (const DataError& error) {
        throw error_in(column->name, error);
    }
}

}  // namespace weir
