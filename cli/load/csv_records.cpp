#include "cli/load/csv_records.h"

#include <algorithm>

#include "core/text.h"

namespace weir::cli::load {
namespace {

constexpr size_t most_fields = 20'000;
constexpr std::string_view quote_advice =
    " Inside quotes, a quote is written twice. If quotes are ordinary text here, add --no-quotes.";

/// ="007" is how a file keeps Excel from dropping zeros.
std::string_view without_formula(std::string_view field) {
    const bool is_formula = field.starts_with("=\"") && field.find('"', 2) == field.size() - 1;
    return is_formula ? field.substr(2, field.size() - 3) : field;
}

}  // namespace

bool CsvRecords::has_text() {
    if (unread_.empty()) {
        unread_ = chunks_();
    }
    return !unread_.empty();
}

void CsvRecords::skip_to(size_t line) {
    while (next_line_ < line && has_text()) {
        const size_t end = std::min(unread_.find('\n'), unread_.size() - 1);
        next_line_ += unread_[end] == '\n' ? 1 : 0;
        unread_.remove_prefix(end + 1);
    }
}

bool CsvRecords::next() {
    for (follows_gap_ = false; read_record(); follows_gap_ = true) {
        fields_.clear();
        size_t start = 0;
        for (const auto& [end, is_quoted] : ends_) {
            const std::string_view field(text_.data() + start, end - start);
            fields_.push_back(without_formula(is_quoted ? field : trim_blanks(field)));
            start = end;
        }
        if (!std::ranges::all_of(fields_, [](std::string_view field) { return field.empty(); })) {
            return true;
        }
    }
    return false;
}

bool CsvRecords::read_record() {
    text_.clear();
    ends_.clear();
    has_stray_quote_ = false;
    line_ = next_line_;
    if (!has_text()) {
        return false;
    }
    bool has_ended = false;
    while (!has_ended && has_text()) {
        const char* next = unread_.data();
        const char* const end = next + unread_.size();
        while (!has_ended && next != end) {
            has_ended = take(*next++);
        }
        unread_ = {next, end};
        if (text_.size() > longest_row || ends_.size() > most_fields) {
            throw Error(state_ == State::Quoted ? concat("a quote is not closed in ", longest_row,
                                                         " bytes.", quote_advice)
                                                : concat("a row has more than ", longest_row,
                                                         " bytes or ", most_fields, " fields."));
        }
    }
    if (!has_ended && !take('\n')) {
        throw Error(concat("a quote is never closed.", quote_advice));
    }
    if (has_stray_quote_ && next_line_ > line_ + 1) {
        // It may have swallowed good rows, so it cannot be skipped as one bad row.
        throw Error(concat("a quote runs on to line ", next_line_ - 1,
                           ", and text follows its end.", quote_advice));
    }
    if (has_stray_quote_) {
        throw DataError(concat("text follows a field's closing quote.", quote_advice));
    }
    return true;
}

bool CsvRecords::take(char c) {
    next_line_ += c == '\n' ? 1 : 0;
    if (state_ == State::Quoted) {
        if (c == '"') {
            state_ = State::Quote;
        } else {
            text_ += c;
        }
        return false;
    }
    if (c == delimiter_ || c == '\n') {
        end_field();
        return c == '\n';
    }
    if (state_ == State::Bare) {
        text_ += c;
    } else if (c == ' ' || c == '\t') {
        state_ = state_ == State::Quote ? State::Closed : state_;
    } else if (c == '"' && has_quotes_ && state_ != State::Closed) {
        text_ += state_ == State::Quote ? "\"" : "";
        state_ = State::Quoted;
    } else {
        has_stray_quote_ = has_stray_quote_ || state_ != State::Start;
        text_ += c;
        state_ = State::Bare;
    }
    return false;
}

void CsvRecords::end_field() {
    ends_.push_back({text_.size(), state_ == State::Quote || state_ == State::Closed});
    state_ = State::Start;
}

}  // namespace weir::cli::load
