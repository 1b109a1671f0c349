#pragma once

#include <array>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "formats/json_value_reader.h"

namespace weir {

/// Reads a JSON object into columns, or into a struct's fields.
///
/// A topic's records nearly all have the same names in the same order. So the reader remembers the
/// text between one value and the next (a lead, such as `,"price":`) and which lead followed which.
/// When it guesses right, one comparison checks the punctuation and finds the column.
class JsonObjectReader {
public:
    /// `targets` is as for `make_decoder`.
    JsonObjectReader(std::span<const Field> fields, std::span<const int> targets,
                     JsonDialect dialect);
    JsonObjectReader(const JsonObjectReader&) = delete;
    JsonObjectReader& operator=(const JsonObjectReader&) = delete;

    /// The scanner is at the opening brace, and ends after the closing one. Throws DataError.
    void read(JsonScanner& in, Value* row);

private:
    struct Column {
        std::string name;
        JsonValueReader reader;
        /// The object that last set it.
        uint64_t object = 0;
    };

    /// Where a member's value goes.
    struct Match {
        /// Null if nowhere.
        Column* column = nullptr;
        int target = -1;
        TypeId type = TypeId::Null;
        bool is_exact = false;
    };

    struct Lead {
        /// The first 16 bytes of the text, and which of their bits count.
        std::array<uint64_t, 2> words{1, 1};
        std::array<uint64_t, 2> masks{};
        std::string text;
        Lead* next = nullptr;
        Match match;
        /// `"id"` also fills ID when there is a column `id`.
        Match second_match;

        bool is_at(const char* position, const char* end) const;
    };

    Lead* read_lead(JsonScanner& in, bool is_first);
    Lead* remember(std::string_view text, std::string_view name);
    Match find(std::string_view name, bool is_exact);
    void read_member(const Lead& lead, JsonScanner& in, Value* row) const;
    void read_column(const Match& match, JsonScanner& in, Value* row) const;

    std::vector<Column> columns_;
    std::vector<int> targets_;
    absl::flat_hash_map<std::string_view, size_t> places_;
    uint64_t object_ = 0;

    std::deque<Lead> leads_;
    absl::flat_hash_map<std::string_view, Lead*> leads_by_text_;
    /// Matches no text. Its `next` is the guess for an object's first lead.
    Lead start_;
    /// Matches no text. It is the guess where there is none.
    Lead unknown_;
    /// Matches no text. It stands for each lead that is not worth remembering.
    Lead passing_;
};

}  // namespace weir
