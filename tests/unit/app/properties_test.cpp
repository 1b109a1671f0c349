#include "app/properties.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "core/text.h"

namespace weir {
namespace {

std::string listed(const std::vector<Property>& properties) {
    std::string out;
    for (const Property& property : properties) {
        out += concat(property.place, " [", property.name, "]=[", property.value, "] ");
    }
    return std::string(trim(out));
}

TEST(Properties, AreReadAsJavaWritesThem) {
    for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
             {"\xEF\xBB\xBF# note \\\r\n! note\r\n\r\n  a = 1  \r\nb:2\rc 3\nd",
              "f:4 [a]=[1] f:5 [b]=[2] f:6 [c]=[3] f:7 [d]=[]"},
             {"a=one, \\\n    two\\\\\nb==x#y\\", "f:1 [a]=[one, two\\] f:3 [b]=[=x#y]"},
             {R"(a\ b\=c=\u00e9\ud83d\ude00\t\q\ )", "f:1 [a b=c]=[\u00e9\U0001F600\tq ]"},
         }) {
        EXPECT_EQ(listed(parse_properties(text, "f")), expected);
    }
}

TEST(Properties, BadEscapesAndUtf16AreRefused) {
    EXPECT_THROW(parse_properties(R"(dir=C:\users)", "f"), Error);
    EXPECT_THROW(parse_properties(std::string("a\0=\0", 4), "f"), Error);
}

TEST(Properties, PastedLookalikesAreNamed) {
    for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
             {"# it\u2019s fine here\na=\u201Cb\u201D", "f:2: this is a curly quote"},
             {"a\u00A0= b", "f:1: this is a no-break space"},
             {"a=b\u200B", R"(If it is meant, write \u200B)"},
         }) {
        try {
            parse_properties(text, "f");
            ADD_FAILURE() << "accepted " << text;
        } catch (const Error& error) {
            EXPECT_NE(std::string(error.what()).find(expected), std::string::npos) << error.what();
        }
    }
}

TEST(Properties, ComeFromTheEnvironment) {
    EXPECT_EQ(listed(environment_properties(
                  {"KSQL_OPTS=-Xmx1g -Da.b=c=d", "PATH=/bin", "KSQL_A_B__C___D= x "})),
              "KSQL_A_B__C___D [a.b_c-d]=[x] KSQL_OPTS [a.b]=[c=d]");
}

}  // namespace
}  // namespace weir
