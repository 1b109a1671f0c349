#include "core/lookalike.h"

#include <array>

namespace weir {

std::optional<Lookalike> find_lookalike(std::string_view text) {
    constexpr std::string_view single_quote = "this is a curly quote. Write a straight one: '";
    constexpr std::string_view double_quote = "this is a curly quote. Write a straight one";
    constexpr std::string_view space = "this is a no-break space. Write a plain space";
    constexpr std::string_view hidden =
        "there is an invisible zero-width character here. Delete it";
    constexpr std::string_view dash = "this is a typographic dash. Write a hyphen: -";
    static constexpr auto lookalikes = std::to_array<Lookalike>({
        {"\u2018", R"(\u2018)", single_quote},
        {"\u2019", R"(\u2019)", single_quote},
        {"\u201C", R"(\u201C)", double_quote},
        {"\u201D", R"(\u201D)", double_quote},
        {"\u00A0", R"(\u00A0)", space},
        {"\u202F", R"(\u202F)", space},
        {"\u2007", R"(\u2007)", space},
        {"\u200B", R"(\u200B)", hidden},
        {"\uFEFF", R"(\uFEFF)", hidden},
        {"\u2013", R"(\u2013)", dash},
        {"\u2014", R"(\u2014)", dash},
        {"\u2212", R"(\u2212)", dash},
    });
    for (const Lookalike& lookalike : lookalikes) {
        if (text.find(lookalike.character) != std::string_view::npos) {
            return lookalike;
        }
    }
    return std::nullopt;
}

}  // namespace weir
