#include "functions/time/date_pattern.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "core/value_text.h"

namespace weir {
namespace {

int64_t utc(std::string_view text) {
    return parse_timestamp(text).value_or(0);
}

std::string format(std::string_view pattern, std::string_view instant, std::string_view zone) {
    std::string text;
    DatePattern(pattern).format(text, DateTime::at(utc(instant), TimeZone::named(zone)));
    return text;
}

std::string parse(std::string_view pattern, std::string_view text) {
    try {
        std::string instant;
        append_timestamp(instant, DatePattern(pattern).parse(text).to_millis(TimeZone()));
        return instant;
    } catch (const DataError&) {
        return "refused";
    }
}

struct Example {
    std::string_view pattern;
    std::string_view input;
    std::string_view expected;
};

TEST(DatePattern, FormatsEveryLetter) {
    for (const auto& [pattern, zone, expected] : std::initializer_list<Example>{
             {"G GGGG u uu y yyyyy", "UTC", "AD Anno Domini 2024 24 2024 02024"},
             {"M MM MMM MMMM MMMMM LLL", "UTC", "12 12 Dec December D Dec"},
             {"d D F g Q QQQ qqqq", "UTC", "30 365 2 60674 4 Q4 4th quarter"},
             {"E EEEE e cccc Y w W", "UTC", "Mon Monday 2 Monday 2025 1 5"},
             {"H k K h a B", "UTC", "0 24 0 12 AM at night"},
             {"m s S SSSSS A n N", "UTC", "5 9 0 04200 309042 42000000 309042000000"},
             {"X XXX x xx Z ZZZZ O", "UTC", "Z Z +00 +0000 +0000 GMT GMT"},
             {"X XX XXX Z O OOOO", "Asia/Kolkata", "+0530 +0530 +05:30 +0530 GMT+5:30 GMT+05:30"},
             {"VV z zzzz v", "America/Denver", "America/Denver MST Mountain Standard Time MT"},
             {"HH:mm z zzzz", "Australia/Sydney", "11:05 AEDT Australian Eastern Daylight Time"},
             {"HH:mm VV", "GMT+2", "02:05 GMT+02:00"},
             {"HH:mm VV", "-0330", "20:35 -03:30"},
             {"HH:mm", "JST", "09:05"},
             {"ppH 'o''clock' ''[ss", "UTC", " 0 o'clock '09"},
         }) {
        EXPECT_EQ(format(pattern, "2024-12-30T00:05:09.042", zone), expected) << pattern;
    }
}

TEST(DatePattern, LeavesOutOptionalSectionsThatTheValueLacks) {
    std::string text;
    DatePattern("yyyy-MM-dd[ HH:mm]").format(text, {.days = -1});
    EXPECT_EQ(text, "1969-12-31");
    EXPECT_THROW(DatePattern("HH").format(text, {.days = 0}), DataError);
}

TEST(DatePattern, Parses) {
    for (const auto& [pattern, text, expected] : std::initializer_list<Example>{
             {"yyyyMMddHHmmssSSS", "20230708091011012", "2023-07-08T09:10:11.012"},
             {"d MMM yy h:mm a", "8 jUL 99 12:30 am", "2099-07-08T00:30:00.000"},
             {"EEEE, MMMM d, u", "Saturday, July 8, 2023", "2023-07-08T00:00:00.000"},
             {"EEEE, MMMM d, u", "Sunday, July 8, 2023", "refused"},
             {"yyyy-DDD", "2024-366", "2024-12-31T00:00:00.000"},
             {"yyyy-DDD", "2023-366", "refused"},
             {"YYYY-ww-e", "2025-01-2", "2024-12-30T00:00:00.000"},
             {"HH:mm", "17:45", "1970-01-01T17:45:00.000"},
             {"yyyy-MM-dd", "2023-02-31", "2023-02-28T00:00:00.000"},
             {"yyyy-MM-dd", "2023-02-32", "refused"},
             {"yyyy-MM-dd", "2023-2-3", "refused"},
             {"yyyy-MM-dd", "2023-02-03 ", "refused"},
             {"yyyy-MM-dd HH:mm", "2023-12-31 24:00", "2024-01-01T00:00:00.000"},
             {"yyyy-MM-dd HH:mm", "2023-12-31 24:01", "refused"},
             {"yyyy[-MM[-dd]][ HH]", "2023-05 07", "2023-05-01T07:00:00.000"},
             {"yyyy HH:mmXXX", "2023 12:00-08:30", "2023-01-01T20:30:00.000"},
             {"yyyy HH:mmX", "2023 12:00+19", "refused"},
             {"yyyy HH O", "2023 12 GMT+3", "2023-01-01T09:00:00.000"},
             {"yyyy-MM HH z", "2023-07 12 EST", "2023-07-01T16:00:00.000"},
             {"yyyy HH zzzz", "2023 12 Japan Standard Time", "2023-01-01T03:00:00.000"},
             {"yyyy-MM-dd HH:mm VV", "2023-03-26 02:30 Europe/Oslo", "2023-03-26T01:30:00.000"},
             {"yyyy-MM-dd HH:mm VV", "2023-10-29 02:30 Europe/Oslo", "2023-10-29T00:30:00.000"},
             {"yyyy-MM HH VV", "2090-07 12 Europe/Oslo", "2090-07-01T10:00:00.000"},
             {"u", "999999999", "refused"},
             {"u", "9999999999999999999", "refused"},
         }) {
        EXPECT_EQ(parse(pattern, text), expected) << pattern << " on " << text;
    }
}

TEST(DatePattern, RefusesBadPatterns) {
    for (const char* pattern :
         {"yyyy-MM-ddTHH", "ddd", "'open", "]", "#", "V", "p", "SSSSSSSSSS"}) {
        EXPECT_THROW(DatePattern{pattern}, DataError) << pattern;
    }
}

TEST(TimeZone, RefusesWhatTheDatabaseDoesNotList) {
    for (const char* id : {"", "Mars/Olympus", "Europe", "Europe/../UTC", "+18:01", "GMT+1:5"}) {
        EXPECT_THROW(TimeZone::named(id), DataError) << id;
    }
}

}  // namespace
}  // namespace weir
