#include "cli/load/json_reader.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "core/text.h"
#include "formats/format.h"
#include "formats/json_scanner.h"

namespace weir::cli::load {
namespace {

/// Python writes these bare, though JSON has no such words.
std::string_view take_non_finite(JsonScanner& in) {
    const char* start = std::find_if(in.position(), in.end(), [](char c) { return c != ' '; });
    constexpr std::string_view words[] = {"NaN", "Infinity", "-Infinity"};
    for (const std::string_view word : words) {
        if (start != in.end() && *start == word.front() &&
            std::string_view(start, in.end()).starts_with(word)) {
            in.move_to(start + word.size());
            return word;
        }
    }
    return {};
}

/// `open` holds the items of the arrays and objects that have not ended yet.
Cell read_value(JsonScanner& in, std::vector<Cell>& open, int depth) {
    in.check_depth(depth);
    if (const std::string_view word = take_non_finite(in); !word.empty()) {
        return {.kind = Cell::Kind::Number, .text = word};
    }
    const JsonToken token = in.peek();
    switch (token) {
        case JsonToken::Null:
            in.read_null();
            return {};
        case JsonToken::Boolean:
            return {.kind = Cell::Kind::Boolean, .text = in.read_boolean() ? "true" : "false"};
        case JsonToken::Number:
            return {.kind = Cell::Kind::Number, .text = in.read_number()};
        case JsonToken::String:
            return {.kind = Cell::Kind::String, .text = in.read_string()};
        default:
            break;
    }
    const bool is_array = token == JsonToken::Array;
    const char* start = in.position();
    const size_t base = open.size();
    std::string_view name;
    while (is_array ? in.next_element(open.size() == base)
                    : in.next_member(open.size() == base, name)) {
        Cell item = read_value(in, open, depth + 1);
        item.name = name;
        open.push_back(item);
    }
    const size_t count = open.size() - base;
    auto* items = in.arena().make_array<Cell>(count);
    std::ranges::copy(std::span(open).subspan(base), items);
    open.resize(base);
    return {.kind = is_array ? Cell::Kind::Array : Cell::Kind::Object,
            .text = {start, in.position()},
            .first = items,
            .count = count};
}

Cell read_whole(std::string_view text, std::vector<Cell>& open, Arena& arena) {
    text = trim(text);
    auto* padded = static_cast<char*>(arena.allocate(text.size() + decoder_padding));
    std::memset(padded + text.copy(padded, text.size()), 0, decoder_padding);
    JsonScanner in({padded, text.size()}, arena);
    open.clear();
    const Cell cell = read_value(in, open, 0);
    if (in.position() != in.end()) {
        throw DataError(concat(excerpt({in.position(), in.end()}), " follows the JSON"));
    }
    return cell;
}

/// Follows brackets and strings just enough to find where a row ends.
class RowEnd {
public:
    /// Whether the row ends with this character.
    bool is_at(char c) {
        if (in_string_) {
            in_string_ = c != '\n' && (is_escaped_ || c != '"');
            is_escaped_ = in_string_ && !is_escaped_ && c == '\\';
            return false;
        }
        in_string_ = c == '"';
        depth_ += c == '{' || c == '[' ? 1 : 0;
        return (c == '}' || c == ']') && --depth_ == 0;
    }

    bool is_outside() const { return depth_ <= 0 && !in_string_; }

private:
    int64_t depth_ = 0;
    bool in_string_ = false;
    bool is_escaped_ = false;
};

/// Comments and a Markdown fence are bad rows, but must not make the file pass for CSV.
std::string_view past_remarks(std::string_view sample) {
    sample = trim(sample);
    while (sample.starts_with('#') || sample.starts_with("//") || sample.starts_with("```")) {
        sample = trim(sample.substr(std::min(sample.find('\n'), sample.size())));
    }
    return sample;
}

/// Where each line is a row, a broken one cannot take the next with it.
bool has_row_on_each_line(std::string_view sample) {
    for (int tries = 2; tries > 0 && !sample.empty(); --tries) {
        const std::string_view line = sample.substr(0, sample.find('\n'));
        RowEnd end;
        if (line.starts_with('{') &&
            std::ranges::any_of(line, [&](char c) { return end.is_at(c); })) {
            return true;
        }
        sample.remove_prefix(std::min(line.size() + 1, sample.size()));
    }
    return false;
}

class JsonReader final : public RowReader {
public:
    JsonReader(Chunks chunks, std::string_view sample)
        : chunks_(std::move(chunks)),
          has_arrays_(sample.starts_with('[')),
          by_line_(!has_arrays_ && has_row_on_each_line(sample)) {}

    std::optional<Cell> next() override {
        if (!find_start()) {
            return std::nullopt;
        }
        read_row();
        arena_.reset();
        Cell row;
        try {
            row = read_whole(text_, open_, arena_);
        } catch (const DataError& error) {
            throw DataError(concat("the row is not JSON: ", error.what(), '.'));
        }
        if (row.kind != Cell::Kind::Object) {
            throw DataError(
                concat("a row must be a JSON object, and this is ", excerpt(text_), '.'));
        }
        return row;
    }

    size_t line() const override { return line_; }

private:
    bool has_text() {
        if (unread_.empty()) {
            unread_ = chunks_();
        }
        return !unread_.empty();
    }

    bool find_start() {
        for (; has_text(); unread_.remove_prefix(1)) {
            const char c = unread_.front();
            if (c == '\n') {
                ++next_line_;
            } else if (has_arrays_ && c == (in_array_ ? ']' : '[')) {
                in_array_ = !in_array_;
            } else if (c != ' ' && c != '\t' && c != ',') {
                line_ = next_line_;
                return true;
            }
        }
        if (in_array_) {
            throw Error("the array never ends. Is the file cut short?");
        }
        return false;
    }

    /// What does not start with a bracket ends with its line, or its place in the array.
    void read_row() {
        text_.clear();
        RowEnd row_end;
        bool has_ended = false;
        while (!has_ended && has_text()) {
            const char* next = unread_.data();
            const char* const end = next + unread_.size();
            for (; !has_ended && next != end; ++next) {
                const bool may_part =
                    *next == '\n' || (in_array_ && (*next == ',' || *next == ']'));
                if (may_part && (by_line_ || row_end.is_outside())) {
                    has_ended = true;
                    break;
                }
                next_line_ += *next == '\n' ? 1 : 0;
                has_ended = row_end.is_at(*next);
            }
            text_.append(unread_.data(), next);
            unread_ = {next, end};
            if (text_.size() > longest_row) {
                throw Error(concat("a row has more than ", longest_row, " bytes. The rows must be ",
                                   "the file's own array, or one on each line."));
            }
        }
        if (!has_ended && !by_line_ && !row_end.is_outside()) {
            // It may have swallowed good rows, so it cannot be skipped as one bad row.
            throw Error("the row never ends. Is the file cut short?");
        }
    }

    Chunks chunks_;
    bool has_arrays_;
    bool by_line_;
    bool in_array_ = false;
    std::string_view unread_;
    size_t next_line_ = 1;
    size_t line_ = 1;
    std::string text_;
    std::vector<Cell> open_;
    Arena arena_;
};

}  // namespace

bool looks_like_json(std::string_view sample) {
    sample = past_remarks(sample);
    if (!sample.starts_with('[')) {
        return sample.starts_with('{');
    }
    // SQL Server's exports have headers like [id],[name].
    const std::string_view rest = trim(sample.substr(1));
    return rest.empty() ||
           std::string_view("{[]\"-0123456789").find(rest.front()) != std::string_view::npos;
}

std::unique_ptr<RowReader> make_json_reader(Chunks chunks, std::string_view sample) {
    return std::make_unique<JsonReader>(std::move(chunks), past_remarks(sample));
}

Cell read_json(std::string_view text, Arena& arena) {
    std::vector<Cell> open;
    return read_whole(text, open, arena);
}

std::string compact_json(const Cell& cell, Arena& arena) {
    std::string text;
    JsonScanner(cell.text, arena).skip_value(&text);
    return text;
}

}  // namespace weir::cli::load
