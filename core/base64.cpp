#include "core/base64.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace weir::base64 {
namespace {

constexpr std::string_view alphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr uint8_t foreign = 0xFF;

constexpr std::array<uint8_t, 256> digits = [] {
    std::array<uint8_t, 256> table{};
    table.fill(foreign);
    for (size_t i = 0; i < alphabet.size(); ++i) {
        table[static_cast<uint8_t>(alphabet[i])] = static_cast<uint8_t>(i);
    }
    return table;
}();

}  // namespace

void append(std::string& out, BytesView data) {
    const size_t start = out.size();
    out.resize(start + ((data.size() + 2) / 3 * 4), '=');
    char* next = out.data() + start;
    for (size_t i = 0; i < data.size(); i += 3) {
        const size_t taken = std::min<size_t>(3, data.size() - i);
        uint32_t group = 0;
        for (size_t j = 0; j < taken; ++j) {
            group |= uint32_t{static_cast<uint8_t>(data[i + j])} << (16 - (8 * j));
        }
        for (size_t j = 0; j <= taken; ++j) {
            *next++ = alphabet[(group >> (18 - (6 * j))) & 0x3FU];
        }
    }
}

std::string encode(BytesView data) {
    std::string out;
    append(out, data);
    return out;
}

std::optional<Bytes> decode(std::string_view text) {
    if (text.size() % 4 == 0 && text.ends_with('=')) {
        text.remove_suffix(text.ends_with("==") ? 2 : 1);
    }
    if (text.size() % 4 == 1) {
        return std::nullopt;
    }
    Bytes out(text.size() * 3 / 4, '\0');
    char* next = out.data();
    uint32_t group = 0;
    unsigned bits = 0;
    for (const char c : text) {
        const uint8_t digit = digits[static_cast<uint8_t>(c)];
        if (digit == foreign) {
            return std::nullopt;
        }
        group = group << 6U | digit;
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            *next++ = static_cast<char>(group >> bits);
        }
    }
    return out;
}

std::optional<Bytes> decode_mime(std::string_view text) {
    std::string kept(text);
    std::erase_if(kept,
                  [](char c) { return c != '=' && digits[static_cast<uint8_t>(c)] == foreign; });
    return decode(kept);
}

}  // namespace weir::base64
