#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"
#include "core/utf8.h"
#include "functions/families.h"
#include "functions/registry.h"
#include "functions/text/regex.h"

namespace weir {
namespace {

using Text = std::string_view;
using Choice = std::optional<Text>;
/// What stands for upper case, lower case, digits and the rest. Nothing leaves them as they are.
using Masks = std::array<Choice, 4>;

constexpr Masks default_masks = {"X", "x", "n", "-"};

size_t class_of(char16_t unit) {
    constexpr std::array<std::u16string_view, 3> ascii = {u"AZ", u"az", u"09"};
    if (unit < 0x80) {
        const auto holds = [unit](std::u16string_view range) {
            return unit >= range[0] && unit <= range[1];
        };
        return static_cast<size_t>(std::ranges::find_if(ascii, holds) - ascii.begin());
    }
    thread_local Regex classes(R"((\p{Lu})|(\p{Ll})|(\p{Nd})|(?s:.))");
    const std::string character = utf8::from_utf16({&unit, 1});
    classes.reset(character);
    classes.find();
    size_t index = 0;
    while (index < ascii.size() && !classes.group(index + 1)) {
        ++index;
    }
    return index;
}

struct Portion {
    bool from_right = false;
    /// Whether the counted characters are the ones left alone.
    bool keeps = false;
};

std::string mask(Text text, Portion portion, int32_t count, const Masks& masks) {
    if (count < 0) {
        throw DataError("the number of characters to mask or keep cannot be negative");
    }
    std::array<std::u16string, 4> stand_ins;
    for (size_t i = 0; i < masks.size(); ++i) {
        if (masks[i] == "") {
            throw DataError("a mask cannot be empty. NULL leaves those characters as they are.");
        }
        stand_ins[i] = utf8::to_utf16(masks[i].value_or("").substr(0, 4));
    }
    std::u16string units = utf8::to_utf16(text);
    for (size_t i = 0; i < units.size(); ++i) {
        const bool counted =
            (portion.from_right ? units.size() - 1 - i : i) < static_cast<size_t>(count);
        if (counted != portion.keeps) {
            const std::u16string& stand_in = stand_ins[class_of(units[i])];
            units[i] = stand_in.empty() ? units[i] : stand_in[0];
        }
    }
    return utf8::from_utf16(units);
}

void register_partial(Registry& registry, Text name, Text description, Portion portion) {
    registry.scalar(
        concat(name, "(text, count)"), description,
        [portion](Text text, int32_t count) { return mask(text, portion, count, default_masks); });
    registry.scalar(concat(name, "(text, count, upper, lower, digit, other)"), "",
                    [portion](Text text, int32_t count, Choice upper, Choice lower, Choice digit,
                              Choice other) {
                        return mask(text, portion, count, {upper, lower, digit, other});
                    });
}

}  // namespace

void register_mask_functions(Registry& registry) {
    registry.scalar(
        "MASK(text)",
        "The text with X for each capital, x for each small letter, n for each digit and - for the "
        "rest. Other characters may be given for the four, or NULL to leave a kind as it is.",
        [](Text text) { return mask(text, {.keeps = true}, 0, default_masks); });
    registry.scalar("MASK(text, upper, lower, digit, other)", "",
                    [](Text text, Choice upper, Choice lower, Choice digit, Choice other) {
                        return mask(text, {.keeps = true}, 0, {upper, lower, digit, other});
                    });
    register_partial(registry, "MASK_LEFT", "As MASK, for only so many characters at the start.",
                     {});
    register_partial(registry, "MASK_RIGHT", "As MASK, for only so many characters at the end.",
                     {.from_right = true});
    register_partial(registry, "MASK_KEEP_LEFT",
                     "As MASK, except that so many characters at the start stay.", {.keeps = true});
    register_partial(registry, "MASK_KEEP_RIGHT",
                     "As MASK, except that so many characters at the end stay.",
                     {.from_right = true, .keeps = true});
}

}  // namespace weir
