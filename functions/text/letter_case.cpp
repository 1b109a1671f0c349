#include "functions/text/letter_case.h"

#include <algorithm>
#include <array>
#include <clocale>
#include <cwctype>

#include "core/error.h"
#include "core/text.h"
#include "core/utf8.h"

namespace weir {
namespace {

/// Each letter whose upper case is several letters, and then those letters.
constexpr auto expansions = std::to_array<std::u16string_view>({
    u"\u00DFSS",
    u"\u0149\u02BCN",
    u"\u01F0J\u030C",
    u"\u0390\u0399\u0308\u0301",
    u"\u03B0\u03A5\u0308\u0301",
    u"\u0587\u0535\u0552",
    u"\u1E96H\u0331",
    u"\u1E97T\u0308",
    u"\u1E98W\u030A",
    u"\u1E99Y\u030A",
    u"\u1E9AA\u02BE",
    u"\u1F50\u03A5\u0313",
    u"\u1F52\u03A5\u0313\u0300",
    u"\u1F54\u03A5\u0313\u0301",
    u"\u1F56\u03A5\u0313\u0342",
    u"\u1FB2\u1FBA\u0399",
    u"\u1FB3\u0391\u0399",
    u"\u1FB4\u0386\u0399",
    u"\u1FB6\u0391\u0342",
    u"\u1FB7\u0391\u0342\u0399",
    u"\u1FBC\u0391\u0399",
    u"\u1FC2\u1FCA\u0399",
    u"\u1FC3\u0397\u0399",
    u"\u1FC4\u0389\u0399",
    u"\u1FC6\u0397\u0342",
    u"\u1FC7\u0397\u0342\u0399",
    u"\u1FCC\u0397\u0399",
    u"\u1FD2\u0399\u0308\u0300",
    u"\u1FD3\u0399\u0308\u0301",
    u"\u1FD6\u0399\u0342",
    u"\u1FD7\u0399\u0308\u0342",
    u"\u1FE2\u03A5\u0308\u0300",
    u"\u1FE3\u03A5\u0308\u0301",
    u"\u1FE4\u03A1\u0313",
    u"\u1FE6\u03A5\u0342",
    u"\u1FE7\u03A5\u0308\u0342",
    u"\u1FF2\u1FFA\u0399",
    u"\u1FF3\u03A9\u0399",
    u"\u1FF4\u038F\u0399",
    u"\u1FF6\u03A9\u0342",
    u"\u1FF7\u03A9\u0342\u0399",
    u"\u1FFC\u03A9\u0399",
    u"\uFB00FF",
    u"\uFB01FI",
    u"\uFB02FL",
    u"\uFB03FFI",
    u"\uFB04FFL",
    u"\uFB05ST",
    u"\uFB06ST",
    u"\uFB13\u0544\u0546",
    u"\uFB14\u0544\u0535",
    u"\uFB15\u0544\u053B",
    u"\uFB16\u054E\u0546",
    u"\uFB17\u0544\u053D",
});

constexpr char32_t capital_iota = 0x399;
constexpr char32_t capital_sigma = 0x3A3;
constexpr char32_t final_sigma = 0x3C2;
constexpr char32_t capital_dotted_i = 0x130;

locale_t unicode() {
    static auto* const locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    if (locale == nullptr) {
        throw DataError("changing the case of this text needs the system's C.UTF-8 locale");
    }
    return locale;
}

bool is_cased(char32_t c) {
    return iswupper_l(c, unicode()) != 0 || iswlower_l(c, unicode()) != 0;
}

void append_upper(std::string& out, char32_t c) {
    const auto* expansion =
        std::ranges::lower_bound(expansions, c, {}, [](auto row) { return char32_t{row[0]}; });
    if (expansion != expansions.end() && char32_t{expansion->front()} == c) {
        out += utf8::from_utf16(expansion->substr(1));
    } else if (c >= 0x1F80 && c <= 0x1FAF) {
        // Three rows of Greek vowels with an iota below, which becomes a letter of its own.
        constexpr std::array<char32_t, 3> capitals = {0x1F08, 0x1F28, 0x1F68};
        utf8::append(out, capitals[(c - 0x1F80) / 16] + (c % 8));
        utf8::append(out, capital_iota);
    } else {
        utf8::append(out, towupper_l(c, unicode()));
    }
}

}  // namespace

std::string upper_case(std::string_view text) {
    if (utf8::is_ascii(text)) {
        return to_upper(text);
    }
    std::string out;
    for (size_t offset = 0; offset < text.size();) {
        append_upper(out, utf8::next(text, offset));
    }
    return out;
}

std::string lower_case(std::string_view text) {
    if (utf8::is_ascii(text)) {
        return to_lower(text);
    }
    std::string out;
    char32_t previous = ' ';
    for (size_t offset = 0; offset < text.size();) {
        const char32_t c = utf8::next(text, offset);
        size_t ahead = offset;
        if (c == capital_dotted_i) {
            out += "i\u0307";
        } else if (c == capital_sigma && is_cased(previous) &&
                   (ahead == text.size() || !is_cased(utf8::next(text, ahead)))) {
            utf8::append(out, final_sigma);
        } else {
            utf8::append(out, towlower_l(c, unicode()));
        }
        previous = c;
    }
    return out;
}

}  // namespace weir
