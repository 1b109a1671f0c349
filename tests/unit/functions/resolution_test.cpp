#include "functions/resolution.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "functions/registry.h"

namespace weir {
namespace {

Value ignore(Rest /*arguments*/) {
    return {};
}

/// The chosen signature and its result, or "refused".
std::string choose(const std::vector<std::string_view>& declarations,
                   const std::vector<Type>& types) {
    Registry registry;
    for (const std::string_view declaration : declarations) {
        registry.scalar(declaration, "", ignore);
    }
    std::vector<Argument> arguments;
    arguments.reserve(types.size());
    for (const Type& type : types) {
        arguments.push_back({.type = type});
    }
    try {
        const Overload& overload = choose_overload(*registry.find("F"), arguments);
        return overload.signature.to_string() + " " +
               resolve_types(overload, arguments, nullptr).result.to_string();
    } catch (const Error&) {
        return "refused";
    }
}

TEST(Resolution, PrefersTheNearestSignature) {
    using enum TypeId;
    EXPECT_EQ(choose({"F(DOUBLE) -> DOUBLE", "F(BIGINT) -> BIGINT"}, {Integer}),
              "F(BIGINT) BIGINT");
    EXPECT_EQ(choose({"F(DECIMAL) -> DECIMAL"}, {Bigint}), "F(DECIMAL) DECIMAL(19, 0)");
    EXPECT_EQ(choose({"F(BIGINT) -> DATE", "F(T) -> T"}, {Integer}), "F(T) INTEGER");
    EXPECT_EQ(choose({"F(T) -> T", "F(INTEGER) -> DATE"}, {Integer}), "F(INTEGER) DATE");
    EXPECT_EQ(choose({"F(STRING...) -> TIME", "F(STRING) -> DATE"}, {String}), "F(STRING) DATE");
    EXPECT_EQ(choose({"F(DATE) -> DATE"}, {String}), "F(DATE) DATE");
    EXPECT_EQ(choose({"F(INTEGER) -> DATE"}, {Bigint}), "refused");
    EXPECT_EQ(choose({"F(BIGINT...) -> DATE", "F(DOUBLE...) -> DATE"}, {Integer}), "refused");
}

TEST(Resolution, GivesALetterOneType) {
    using enum TypeId;
    EXPECT_EQ(choose({"F(ARRAY<T>, T) -> MAP<STRING, T>"}, {Type::array(Integer), Bigint}),
              "F(ARRAY<T>, T) MAP<STRING, BIGINT>");
    EXPECT_EQ(choose({"F(T, T) -> T"}, {Null, String}), "F(T, T) STRING");
    EXPECT_EQ(choose({"F(T, T) -> T"}, {Integer, String}), "refused");
}

TEST(Resolution, TakesAListInTheMiddle) {
    using enum TypeId;
    const std::string_view declaration = "F(a T, more ANY..., k CONST INTEGER) -> T";
    const std::string_view chosen = "F(a T, more ANY..., k INTEGER) DATE";
    EXPECT_EQ(choose({declaration}, {Date, Integer}), chosen);
    EXPECT_EQ(choose({declaration}, {Date, String, Double, Integer}), chosen);
    EXPECT_EQ(choose({declaration}, {Date, Integer, String}), "refused");
    EXPECT_EQ(choose({declaration}, {Date}), "refused");
}

TEST(Declaration, TakesTypesFromTheBodyAndMustAgreeWithIt) {
    const auto body = [](std::string_view text, std::optional<int32_t>, Arena&) { return text; };
    Registry registry;
    registry.scalar("F(text, count)", "", body);
    EXPECT_EQ(registry.find("F")->overloads[0].signature.to_string(),
              "F(text STRING, count INTEGER)");
    for (const auto* wrong : {"F(text)", "F(a, b, c STRING)", "F(a TEXT, b)", "F(a, b"}) {
        EXPECT_THROW(registry.scalar(wrong, "", body), std::logic_error) << wrong;
    }
}

}  // namespace
}  // namespace weir
