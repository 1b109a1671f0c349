#include "core/error.h"

#include <algorithm>

#include "core/text.h"

namespace weir {
namespace {

bool starts_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
}

}  // namespace

std::string SqlError::render(std::string_view sql) const {
    const size_t offset = std::min<size_t>(span_.offset, sql.size());
    const std::string_view before = sql.substr(0, offset);
    const size_t line_start = before.rfind('\n') + 1;  // npos + 1 is 0
    const size_t line_end = std::min(sql.find_first_of("\r\n", offset), sql.size());

    std::string margin;
    for (const char byte : before.substr(line_start)) {
        if (starts_character(byte)) {
            margin += byte == '\t' ? '\t' : ' ';
        }
    }
    const auto marked = sql.substr(offset, std::min<size_t>(span_.length, line_end - offset));
    const auto carets = std::max<ptrdiff_t>(std::ranges::count_if(marked, starts_character), 1);
    return concat("line ", std::ranges::count(before, '\n') + 1, ":", margin.size() + 1, ": ",
                  what(), "\n  ", sql.substr(line_start, line_end - line_start), "\n  ", margin,
                  std::string(carets, '^'));
}

void check_format_version(std::string_view what, int64_t found, int64_t known) {
    if (found < 1 || found > known) {
        throw StorageError(concat(what, " has format version ", found,
                                  ", and this weir reads versions 1 to ", known,
                                  ". Run the release that wrote it, or a later one."));
    }
}

}  // namespace weir
