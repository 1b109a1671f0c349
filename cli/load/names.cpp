#include "cli/load/names.h"

#include <algorithm>
#include <clocale>
#include <cwctype>
#include <utility>

#include "cli/load/cell.h"
#include "core/text.h"
#include "core/utf8.h"
#include "parser/lexer.h"

namespace weir::cli::load {
namespace {

bool is_word_character(char32_t c) {
    return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

/// In upper case, or 0 for what is no part of a word.
char32_t name_character(char32_t c) {
    static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    if (c < 0x80) {
        const char32_t upper = c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c;
        return is_word_character(c) ? upper : 0;
    }
    const bool is_accent = c >= 0x300 && c < 0x370;
    if (unicode == nullptr || is_accent) {
        return c;
    }
    return iswalnum_l(c, unicode) != 0 ? towupper_l(c, unicode) : 0;
}

std::string loose_name(std::string_view written) {
    std::string name = column_name(written);
    std::erase(name, '_');
    return name;
}

}  // namespace

std::string column_name(std::string_view written) {
    std::string name;
    bool follows_gap = false;
    for (size_t offset = 0; offset < written.size();) {
        const char32_t c = name_character(utf8::next(written, offset));
        if (std::exchange(follows_gap, c == 0) && c != 0 && !name.empty()) {
            name += '_';
        }
        if (c != 0) {
            utf8::append(name, c);
        }
    }
    if (name.empty()) {
        name = trim_blanks(written);
    }
    constexpr std::string_view kept[] = {"", "ROWPARTITION", "ROWOFFSET", "WINDOWSTART",
                                         "WINDOWEND"};
    return std::ranges::count(kept, name) > 0 ? name + '_' : name;
}

std::string sql_name(std::string_view name) {
    const bool is_bare = !name.empty() && (name.front() < '0' || name.front() > '9') &&
                         std::ranges::all_of(name, is_word_character) && name == to_upper(name) &&
                         !is_reserved(name);
    return is_bare ? std::string(name) : quote_name(name);
}

ColumnFinder::ColumnFinder(std::span<const Field> columns) {
    for (size_t i = 0; i < columns.size(); ++i) {
        exact_.emplace(columns[i].name, i);
        loose_.emplace(loose_name(columns[i].name), i);
    }
}

std::optional<size_t> ColumnFinder::find(std::string_view written) const {
    if (exact_.empty()) {
        return std::nullopt;
    }
    for (const std::string& name : {std::string(written), column_name(written)}) {
        if (const auto found = exact_.find(name); found != exact_.end()) {
            return found->second;
        }
    }
    const auto found = loose_.find(loose_name(written));
    return found == loose_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace weir::cli::load
