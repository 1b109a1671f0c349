#include "functions/text/regex_properties.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace weir {
namespace {

struct PosixClass {
    std::string_view name;
    std::string_view ascii;
    std::string_view unicode;
};

constexpr std::string_view visible = R"(\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co})";

constexpr auto posix_classes = std::to_array<PosixClass>({
    {"Lower", "a-z", R"(\p{Lowercase})"},
    {"Upper", "A-Z", R"(\p{Uppercase})"},
    {"ASCII", R"(\x00-\x7F)", R"(\x00-\x7F)"},
    {"Alpha", "a-zA-Z", R"(\p{Alphabetic})"},
    {"Digit", "0-9", R"(\p{Nd})"},
    {"Alnum", "a-zA-Z0-9", R"(\p{Alphabetic}\p{Nd})"},
    {"Word", "a-zA-Z0-9_", R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D})"},
    {"Punct", R"(\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E)", R"(\p{P})"},
    {"Graph", R"(\x21-\x7E)", visible},
    {"Print", R"(\x20-\x7E)", R"(\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}\p{Zs})"},
    {"Blank", R"(\x20\t)", R"(\p{Zs}\t)"},
    {"Cntrl", R"(\x00-\x1F\x7F)", R"(\p{Cc})"},
    {"XDigit", "0-9a-fA-F", R"(\p{Nd}\p{Hex_Digit})"},
    {"Space", R"(\x20\t-\r)", R"(\p{White_Space})"},
});

/// By their names in upper case, without "Is", "java", spaces and underscores.
constexpr auto other_classes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"LETTER", R"(\p{L})"},
    {"LETTERORDIGIT", R"(\p{L}\p{Nd})"},
    {"LD", R"(\p{L}\p{Nd})"},
    {"LC", R"(\p{Lu}\p{Ll}\p{Lt})"},
    {"TITLECASE", R"(\p{Lt})"},
    {"PUNCTUATION", R"(\p{P})"},
    {"CONTROL", R"(\p{Cc})"},
    {"ISOCONTROL", R"(\p{Cc})"},
    {"SPACECHAR", R"(\p{Z})"},
    {"ALL", R"(\x00-\x{10FFFF})"},
    {"INBASICLATIN", R"(\x00-\x7F)"},
    {"INLATIN1SUPPLEMENT", R"(\x{80}-\x{FF})"},
    {"INCOMBININGDIACRITICALMARKS", R"(\x{300}-\x{36F})"},
    {"INGREEK", R"(\x{370}-\x{3FF})"},
    {"INCYRILLIC", R"(\x{400}-\x{4FF})"},
    {"INHEBREW", R"(\x{590}-\x{5FF})"},
    {"INARABIC", R"(\x{600}-\x{6FF})"},
    {"INDEVANAGARI", R"(\x{900}-\x{97F})"},
    {"INTHAI", R"(\x{E00}-\x{E7F})"},
    {"INHIRAGANA", R"(\x{3040}-\x{309F})"},
    {"INKATAKANA", R"(\x{30A0}-\x{30FF})"},
    {"INCJKUNIFIEDIDEOGRAPHS", R"(\x{4E00}-\x{9FFF})"},
    {"INHANGULSYLLABLES", R"(\x{AC00}-\x{D7AF})"},
    {"INEMOTICONS", R"(\x{1F600}-\x{1F64F})"},
});

}  // namespace

std::optional<std::string> regex_property(std::string_view name, bool unicode) {
    std::string bare(name);
    if (const size_t equals = name.find('='); equals != std::string_view::npos) {
        const std::string key = to_lower(name.substr(0, equals));
        bare = concat(key == "blk" || key == "block" ? "In" : "", name.substr(equals + 1));
    } else if (name.starts_with("Is") || name.starts_with("java")) {
        bare.erase(0, name.starts_with("Is") ? 2 : 4);
        unicode = true;
    }
    std::erase_if(bare, [](char c) { return c == ' ' || c == '_' || c == '-'; });
    const std::string upper = to_upper(bare);
    if (upper.empty() ||
        upper.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ1") != std::string::npos) {
        return std::nullopt;
    }
    for (const PosixClass& posix : posix_classes) {
        if (equals_ignoring_case(posix.name, bare)) {
            return std::string(unicode ? posix.unicode : posix.ascii);
        }
    }
    const auto* other =
        std::ranges::find(other_classes, upper, [](const auto& row) { return row.first; });
    return other != other_classes.end() ? std::string(other->second) : concat("\\p{", bare, '}');
}

}  // namespace weir
