#include <gtest/gtest.h>

#include "cli/completion.h"
#include "cli/display_text.h"
#include "cli/statement_buffer.h"
#include "cli/table.h"

namespace weir::cli {
namespace {

using Rows = std::vector<TableRow>;

TEST(DisplayText, KeepsDataFromDrivingTheTerminal) {
    const std::pair<const char*, const char*> cases[] = {
        {"plain é 日本", "plain é 日本"},      {"a\nb\tc\r", R"(a\nb\tc\r)"},
        {"\x1b[2J\x7f", R"(\u001b[2J\u007f)"}, {"\xc2\x9b", R"(\u009b)"},
        {"\xe2\x80\xa8", R"(\u2028)"},         {"\x9b", "\xef\xbf\xbd"},
    };
    for (const auto& [text, shown] : cases) {
        EXPECT_EQ(printable(text), shown);
    }
    EXPECT_EQ(printable_lines("a\r\n\tb\r\x07"), "a\n\tb\\r\\u0007");
}

TEST(DisplayText, MeasuresAndWraps) {
    using Lines = std::vector<std::string_view>;
    EXPECT_EQ(display_width("a日e\xcc\x81"), 4U);
    EXPECT_EQ(wrap("", 4), Lines{""});
    EXPECT_EQ(wrap("abcdefghi", 4), (Lines{"abcd", "efgh", "i"}));
    EXPECT_EQ(wrap("ab cde fghi j", 4), (Lines{"ab ", "cde ", "fghi", "j"}));
    EXPECT_EQ(wrap("日本語", 5), (Lines{"日本", "語"}));
    EXPECT_EQ(wrap("日本", 1), (Lines{"日", "本"}));
}

TEST(TableDrawer, AlignsCells) {
    TableDrawer drawer({{"NAME"}, {"N", true}}, {});
    EXPECT_EQ(drawer.draw(Rows{{"日本語", "7"}, {std::nullopt, "120"}}),
              "+--------+-----+\n"
              "| NAME   |   N |\n"
              "+--------+-----+\n"
              "| 日本語 |   7 |\n"
              "| null   | 120 |\n");
    EXPECT_EQ(drawer.draw(Rows{{"much too long", "1"}}),
              "+---------------+-----+\n| much too long |   1 |\n");
    EXPECT_EQ(drawer.close(), "+---------------+-----+\n");
}

TEST(TableDrawer, WidensUpToTheScreenAndThenWraps) {
    TableDrawer drawer({{"ID"}, {"TEXT"}}, {17});
    EXPECT_EQ(drawer.draw({}), "+----+------+\n| ID | TEXT |\n+----+------+\n");
    EXPECT_EQ(drawer.draw(Rows{{"a", "abcdefghijk"}}),
              "+----+----------+\n"
              "| ID | TEXT     |\n"
              "+----+----------+\n"
              "| a  | abcdefgh |\n"
              "|    | ijk      |\n");
    EXPECT_EQ(drawer.draw(Rows{{"b", "x"}}), "| b  | x        |\n");
}

TEST(TableDrawer, MakesBlocksOfRowsThatCannotFit) {
    TableDrawer drawer({{"A", true}, {"BB", true}}, {20});
    EXPECT_EQ(drawer.draw_anew(Rows{{"1234567890", "12345"}}),
              "+----+------------+\n"
              "| A  | 1234567890 |\n"
              "| BB | 12345      |\n"
              "+----+------------+\n");
}

TEST(DisplayText, ShortensListsAndCounts) {
    EXPECT_EQ(shorten("abcd", 4), "abcd");
    EXPECT_EQ(shorten("abcde", 4), "abc…");
    EXPECT_EQ(shorten("日本語", 4), "日…");
    EXPECT_EQ(in_columns(std::vector<std::string>{"a", "bb", "c"}, 8), "a   c\nbb\n");
    EXPECT_EQ(counted(1234567, "row"), "1,234,567 rows");
}

TEST(Completion, OffersWhatMayFollow) {
    const KnownNames names{.sources = {"SALES", "my-log"},
                           .columns = {"SALARY"},
                           .functions = {"SUBSTRING"},
                           .queries = {"CTAS_A_1"}};
    const std::tuple<const char*, const char*, std::vector<std::string>> cases[] = {
        {"SHOW TABLES; ", "sel", {"select"}},        {"SELECT ", "SAL", {"SALARY", "SALES"}},
        {"SELECT ", "sub", {"substring"}},           {"SELECT * from\n", "s", {"sales"}},
        {"DROP STREAM ", "", {"SALES", "`my-log`"}}, {"DESCRIBE ", "`m", {"`my-log`"}},
        {"TERMINATE ", "C", {"CTAS_A_1"}},           {"SELECT 'open ", "zz", {}},
    };
    for (const auto& [before, prefix, words] : cases) {
        EXPECT_EQ(completions(names, before, prefix), words) << before << prefix;
    }
}

TEST(Csv, QuotesOnlyWhatNeedsIt) {
    EXPECT_EQ(csv_line({"a", std::nullopt, "", "b,\"c\"\n"}), "a,,\"\",\"b,\"\"c\"\"\n\"\n");
}

TEST(StatementBuffer, KeepsEachStatementsPlace) {
    StatementBuffer buffer;
    EXPECT_TRUE(buffer.add("-- a; comment").empty());
    EXPECT_TRUE(buffer.add("/* another").empty());
    EXPECT_TRUE(buffer.add("*/").empty());
    EXPECT_TRUE(buffer.empty());

    const auto first = buffer.add("a; b ';");
    ASSERT_EQ(first.size(), 1U);
    EXPECT_EQ(first[0].sql, "a;");
    EXPECT_EQ(first[0].line, 4U);
    EXPECT_FALSE(buffer.empty());

    const auto rest = buffer.add("'; c;");
    ASSERT_EQ(rest.size(), 2U);
    EXPECT_EQ(rest[0].sql, "   b ';\n';");
    EXPECT_EQ(rest[0].line, 4U);
    EXPECT_EQ(rest[1].sql, "   c;");
    EXPECT_EQ(rest[1].line, 5U);
    EXPECT_TRUE(buffer.empty());
}

TEST(StatementBuffer, MovesErrorsToTheInputsLine) {
    EXPECT_EQ(locate_error("line 2:5: bad", 10), "line 11:5: bad");
    EXPECT_EQ(locate_error("no topic", 10), "line 10: no topic");
}

}  // namespace
}  // namespace weir::cli
