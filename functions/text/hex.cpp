#include "functions/text/hex.h"

#include <charconv>

namespace weir::hex {

std::string encode(BytesView data) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    text.reserve(2 * data.size());
    for (const char byte : data) {
        text += digits[static_cast<uint8_t>(byte) / 16U];
        text += digits[static_cast<uint8_t>(byte) % 16U];
    }
    return text;
}

std::optional<Bytes> decode(std::string_view text) {
    if (text.size() % 2 != 0) {
        return std::nullopt;
    }
    Bytes data;
    for (size_t i = 0; i < text.size(); i += 2) {
        const char* pair = &text[i];
        uint8_t byte = 0;
        if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) {
            return std::nullopt;
        }
        data += static_cast<char>(byte);
    }
    return data;
}

}  // namespace weir::hex
