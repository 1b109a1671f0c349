#include "core/utf8.h"

#include <cstdint>
#include <cstring>

namespace weir::utf8 {
namespace {

constexpr char32_t malformed = 0xFFFFFFFF;
constexpr char32_t first_supplementary = 0x10000;

bool is_surrogate(char32_t unit) {
    return unit >= 0xD800 && unit <= 0xDFFF;
}

size_t ascii_prefix(std::string_view text) {
    size_t size = 0;
    for (uint64_t word = 0; size + sizeof word <= text.size(); size += sizeof word) {
        std::memcpy(&word, text.data() + size, sizeof word);
        if ((word & 0x8080808080808080U) != 0) {
            break;
        }
    }
    while (size < text.size() && static_cast<uint8_t>(text[size]) < 0x80) {
        ++size;
    }
    return size;
}

char32_t decode(std::string_view text, size_t& offset) {
    const uint32_t lead = static_cast<uint8_t>(text[offset++]);
    if (lead < 0x80) {
        return lead;
    }
    if (lead < 0xC2 || lead > 0xF4) {
        return malformed;
    }
    const unsigned trailing = 1U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
    // The range of the second byte rules out overlong forms and numbers past U+10FFFF.
    uint32_t lowest = 0x80;
    if (lead == 0xE0 || lead == 0xF0) {
        lowest = lead == 0xE0 ? 0xA0 : 0x90;
    }
    uint32_t highest = lead == 0xF4 ? 0x8F : 0xBF;
    char32_t code_point = lead & (0x3FU >> trailing);
    for (unsigned i = 0; i < trailing; ++i) {
        const uint32_t byte = offset < text.size() ? static_cast<uint8_t>(text[offset]) : 0;
        if (byte < lowest || byte > highest) {
            return malformed;
        }
        code_point = code_point << 6U | (byte & 0x3FU);
        ++offset;
        lowest = 0x80;
        highest = 0xBF;
    }
    return is_surrogate(code_point) ? malformed : code_point;
}

}  // namespace

bool is_ascii(std::string_view text) {
    return ascii_prefix(text) == text.size();
}

bool is_valid(std::string_view text) {
    for (size_t offset = ascii_prefix(text); offset < text.size();) {
        if (decode(text, offset) == malformed) {
            return false;
        }
    }
    return true;
}

std::string repair(std::string_view text) {
    std::string out;
    out.reserve(text.size());
    for (size_t offset = 0; offset < text.size();) {
        append(out, next(text, offset));
    }
    return out;
}

char32_t next(std::string_view text, size_t& offset) {
    const char32_t code_point = decode(text, offset);
    return code_point == malformed ? replacement : code_point;
}

void append(std::string& out, char32_t code_point) {
    if (code_point < 0x80) {
        out += static_cast<char>(code_point);
        return;
    }
    if (is_surrogate(code_point) || code_point > 0x10FFFF) {
        out += '?';
        return;
    }
    unsigned trailing =
        1U + (code_point >= 0x800 ? 1U : 0U) + (code_point >= first_supplementary ? 1U : 0U);
    out += static_cast<char>((0xFF80U >> trailing) | (code_point >> (6 * trailing)));
    while (trailing-- > 0) {
        out += static_cast<char>(0x80U | ((code_point >> (6 * trailing)) & 0x3FU));
    }
}

size_t length(std::string_view text) {
    size_t count = ascii_prefix(text);
    for (size_t offset = count; offset < text.size(); ++count) {
        decode(text, offset);
    }
    return count;
}

size_t utf16_length(std::string_view text) {
    size_t count = ascii_prefix(text);
    for (size_t offset = count; offset < text.size();) {
        count += next(text, offset) >= first_supplementary ? 2 : 1;
    }
    return count;
}

std::u16string to_utf16(std::string_view text) {
    std::u16string units;
    units.reserve(text.size());
    for (size_t offset = 0; offset < text.size();) {
        const char32_t code_point = next(text, offset);
        if (code_point < first_supplementary) {
            units += static_cast<char16_t>(code_point);
        } else {
            units += static_cast<char16_t>(0xD800 + ((code_point - first_supplementary) >> 10U));
            units += static_cast<char16_t>(0xDC00 + (code_point & 0x3FFU));
        }
    }
    return units;
}

std::string from_utf16(std::u16string_view units) {
    std::string out;
    out.reserve(units.size());
    for (size_t i = 0; i < units.size(); ++i) {
        char32_t code_point = units[i];
        const char32_t low = i + 1 < units.size() ? units[i + 1] : 0;
        if ((code_point & 0xFC00U) == 0xD800 && (low & 0xFC00U) == 0xDC00) {
            code_point = first_supplementary + ((code_point & 0x3FFU) << 10U) + (low & 0x3FFU);
            ++i;
        }
        append(out, code_point);
    }
    return out;
}

}  // namespace weir::utf8
