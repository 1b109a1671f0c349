#include <cmath>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "core/decimal.h"
#include "core/error.h"
#include "core/json_text.h"
#include "core/text.h"
#include "formats/format.h"

namespace weir {
namespace {

using namespace std::string_literals;

FormatSpec spec_of(std::string name, std::vector<Field> columns, bool unwrapped = false) {
    return {.name = std::move(name), .columns = std::move(columns), .unwrapped = unwrapped};
}

/// Decodes records, and shows each as a JSON array, as "none", or as "error: " and the message.
class Reading {
public:
    explicit Reading(FormatSpec spec, std::vector<int> targets = {}) : spec_(std::move(spec)) {
        if (targets.empty()) {
            targets.resize(spec_.columns.size());
            std::iota(targets.begin(), targets.end(), 0);
        }
        decoder_ = make_decoder(spec_, targets);
    }

    /// `beyond` is repeated through the padding, where it must make no difference.
    std::string operator()(BytesView bytes, BytesView beyond = "7") {
        padded_ = std::vector<char>(bytes.size() + decoder_padding);
        for (size_t i = 0; i < padded_.size(); ++i) {
            padded_[i] = i < bytes.size() ? bytes[i] : beyond[(i - bytes.size()) % beyond.size()];
        }
        row_.assign(spec_.columns.size(), Value());
        try {
            if (!decoder_->decode({padded_.data(), bytes.size()}, row_.data(), arena_)) {
                return "none";
            }
        } catch (const DataError& error) {
            return concat("error: ", error.what());
        }
        std::string text = "[";
        for (size_t i = 0; i < row_.size(); ++i) {
            text += i == 0 ? "" : ",";
            append_json(text, row_[i], spec_.columns[i].type);
        }
        return text + "]";
    }

    /// The last row, encoded again.
    std::string written() const {
        Bytes out = "before";
        const bool is_present = make_encoder(spec_)->encode(row_, out);
        return out.substr(6) + (is_present ? "" : "none");
    }

private:
    FormatSpec spec_;
    std::unique_ptr<Decoder> decoder_;
    Arena arena_;
    std::vector<char> padded_;
    std::vector<Value> row_;
};

struct Case {
    Type type;
    std::string input;
    /// Or a part of the error's message, after a '!'.
    std::string expected;
};

void expect_result(const std::string& result, const Case& test) {
    if (test.expected.starts_with('!')) {
        EXPECT_TRUE(result.starts_with("error: ") &&
                    result.find(test.expected.substr(1)) != std::string::npos)
            << test.input << " gave " << result;
    } else {
        EXPECT_EQ(result, concat("[", test.expected, "]")) << test.input;
    }
}

TEST(Json, CoercesValuesWrappedOrBare) {
    const Type point = Type::structure({{"X", TypeId::Integer}, {"Y", TypeId::String}});
    const Type counts = Type::map(TypeId::String, TypeId::Integer);
    const Case cases[] = {
        {TypeId::Boolean, "false", "false"},
        {TypeId::Boolean, R"("true")", "!`V`: expected BOOLEAN, and found a string"},
        {TypeId::Boolean, "1", "!found a number"},
        {TypeId::Boolean, "truest", "!invalid JSON"},
        {TypeId::Integer, "0", "0"},
        {TypeId::Integer, "-2147483648", "-2147483648"},
        {TypeId::Integer, "4294967301", "5"},
        {TypeId::Integer, "-7.9", "-7"},
        {TypeId::Integer, "25e2", "2500"},
        {TypeId::Integer, R"("+31")", "31"},
        {TypeId::Integer, R"("4294967301")", "!not a valid INTEGER"},
        {TypeId::Integer, R"("7.0")", "!not a valid INTEGER"},
        {TypeId::Integer, "007", "!invalid JSON"},
        {TypeId::Integer, "-", "!JSON"},
        {TypeId::Integer, "1.", "!JSON"},
        {TypeId::Integer, "1e999999999", "!too many digits"},
        {TypeId::Integer, "true", "!found a boolean"},
        {TypeId::Bigint, "123456789", "123456789"},
        {TypeId::Bigint, "-999999999999999", "-999999999999999"},
        {TypeId::Bigint, "9223372036854775807", "9223372036854775807"},
        {TypeId::Bigint, "18446744073709551619", "3"},
        {TypeId::Double, "0.1", "0.1"},
        {TypeId::Double, "-0.0", "0.0"},
        {TypeId::Double, "-12", "-12.0"},
        {TypeId::Double, "98765432.125", "9.8765432125E7"},
        {TypeId::Double, "0.30000000000000004", "0.30000000000000004"},
        {TypeId::Double, R"("-Infinity")", R"("-Infinity")"},
        {TypeId::Double, "NaN", "!invalid JSON"},
        {Type::decimal(5, 2), "3.1", "3.10"},
        {Type::decimal(5, 2), R"("-3.100")", "-3.10"},
        {Type::decimal(5, 2), "3.125", "!`V`"},
        {Type::decimal(5, 2), "1000", "!`V`"},
        {Type::decimal(30, 9), "123456789012345678901.000000001",
         "123456789012345678901.000000001"},
        {TypeId::String, R"("")", R"("")"},
        {TypeId::String, R"("a\"b\\\/\n\u0001\u00e9")", R"("a\"b\\/\n\u0001é")"},
        {TypeId::String, R"("größer \ud83d\udc1f")", R"("größer 🐟")"},
        {TypeId::String, R"("\ud83d\u0041")", R"("?A")"},
        {TypeId::String, R"("\x")", "!an escape"},
        {TypeId::String, R"("\u12")", "!JSON"},
        {TypeId::String, "\"a\tb\"", "!control character"},
        {TypeId::String, "\"\xff\"", "!UTF-8"},
        {TypeId::String, "2.50", R"("2.50")"},
        {TypeId::String, R"({"b": [1, "x"], "a": null})", R"("{\"b\":[1,\"x\"],\"a\":null}")"},
        {TypeId::String, R"([1,"x",[true]])", R"("[1, x, [true]]")"},
        {TypeId::String, std::string(5000, '['), "!levels of nesting"},
        {TypeId::Bytes, R"("d2Vpcg==")", R"("d2Vpcg==")"},
        {TypeId::Bytes, "12", "!expected BYTES"},
        {TypeId::Date, R"("-3")", "-3"},
        {TypeId::Time, "86399999", "86399999"},
        {TypeId::Time, "86400000", "!a TIME is from"},
        {TypeId::Timestamp, "1700000000123", "1700000000123"},
        {Type::array(TypeId::Integer), R"([ 1, "2" ,null ])", "[1,2,null]"},
        {Type::array(Type::array(TypeId::Integer)), "[[],[1],[2,3]]", "[[],[1],[2,3]]"},
        {Type::array(TypeId::Integer), "[1,]", "!expected a value"},
        {Type::array(TypeId::Integer), "{}", "!expected ARRAY, and found an object"},
        {counts, R"({"a":1,"A":2,"a":3})", R"({"a":3,"A":2})"},
        {Type::array(point), R"([{"y":1,"z":[]},{},{"x":2}])",
         R"([{"X":null,"Y":"1"},{"X":null,"Y":null},{"X":2,"Y":null}])"},
        {point, R"({"x":"far"})", "!`V`: `X`: the text is not a valid INTEGER"},
    };
    for (const Case& test : cases) {
        expect_result(Reading(spec_of("JSON", {{"V", test.type}}, true))(test.input), test);
        Reading wrapped(spec_of("JSON", {{"V", test.type}}));
        // The second time, the reader has a guess.
        for (int time = 0; time < 2; ++time) {
            expect_result(wrapped(concat(R"({"v":)", test.input, "}")), test);
        }
    }
}

TEST(Json, MatchesNamesToColumns) {
    Reading read(spec_of(
        "JSON", {{"ID", TypeId::Integer}, {"tag", TypeId::Integer}, {"TAG", TypeId::Integer}}));
    const std::pair<std::string, std::string> cases[] = {
        {R"({"Id":1})", "[1,null,null]"},
        {R"({"id":1,"Id":2})", "[1,null,null]"},
        {R"({"id":1,"ID":2,"iD":3})", "[2,null,null]"},
        {R"({"ID":1,"ID":null})", "[null,null,null]"},
        {R"({"\u0069d":4})", "[4,null,null]"},
        {R"({"tag":5})", "[null,5,5]"},
        {R"({"TAG":6,"tag":5})", "[null,5,6]"},
        {R"({"Tag":7})", "[null,null,7]"},
        {"\xEF\xBB\xBF {\n\t\"id\" : 8 , \"other\" : {\"id\":9}\r\n} and more", "[8,null,null]"},
        {"{}", "[null,null,null]"},
        {" null", "none"},
        {"[1]", "error: expected a JSON object, and found an array"},
        {R"({"id":1,})", "error: invalid JSON at byte 9: expected a name in double quotes"},
        {"", "error: the JSON ends too early, after 0 bytes"},
    };
    for (const auto& [input, expected] : cases) {
        EXPECT_EQ(read(input), expected) << input;
        EXPECT_EQ(read(input), expected) << input;
    }
}

FormatSpec orders() {
    return spec_of("JSON", {{"PLACED_AT_IN_MILLISECONDS", TypeId::Bigint},
                            {"ITEM", TypeId::String},
                            {"COUNT", TypeId::Integer},
                            {"PRICE", TypeId::Double},
                            {"SIZES", Type::array(TypeId::Integer)}});
}

constexpr std::string_view order = R"({"placed_at_in_milliseconds":1700000000123,"item":"tea pot",)"
                                   R"("note":"x","count":-12,"sizes":[1],"n":3,"price":10.25})";

TEST(Json, ChecksColumnsThatNothingReads) {
    Reading read(orders(), {-1, 1, -1, -1, -1});
    EXPECT_EQ(read(order), R"([null,"tea pot",null,null,null])");
    EXPECT_EQ(read(R"({"item":"cup","count":"few"})"),
              "error: `COUNT`: the text is not a valid INTEGER");
}

TEST(Json, RefusesEveryTruncation) {
    Reading read(orders());
    for (size_t size = 0; size < order.size(); ++size) {
        ASSERT_EQ(read(order), R"([1700000000123,"tea pot",-12,10.25,[1]])");
        for (const BytesView beyond : {order.substr(size), BytesView("}"), BytesView("a")}) {
            EXPECT_TRUE(read(order.substr(0, size), beyond).starts_with("error: ")) << size;
        }
    }
}

TEST(Json, AgreesWithTheGeneralReaderOnDamagedRecords) {
    // Blanks after each value keep a reader off its short cuts, and a new one has no guesses.
    const auto spaced = [](std::string_view text) {
        std::string out;
        bool in_string = false;
        for (const char byte : text) {
            in_string = in_string != (byte == '"');
            out += !in_string && (byte == ',' || byte == '}') ? " " : "";
            out += byte;
        }
        return out;
    };
    const auto outcome = [](const std::string& text) {
        return text.starts_with("error: ") ? "error" : text;
    };
    constexpr std::string_view bytes = "{}[]\":,.-+e0019 nx\x01\xc3";
    std::seed_seq seed{20};
    std::mt19937 random(seed);
    Reading practised(orders());
    for (int round = 0; round < 5000; ++round) {
        std::string text(order);
        for (size_t edits = random() % 3; edits > 0; --edits) {
            const size_t place = random() % text.size();
            const size_t removed = random() % 2;
            const size_t added = random() % 2;
            text.replace(place, removed, added, bytes[random() % bytes.size()]);
        }
        ASSERT_EQ(outcome(practised(text)), outcome(Reading(orders())(spaced(text)))) << text;
    }
}

TEST(Json, FindsTheEndOfTextOfAnyLengthOnlyWithinTheRecord) {
    Reading read(spec_of("JSON", {{"A", TypeId::String}}));
    for (size_t size = 0; size < 220; ++size) {
        const std::string text(size, 'x');
        ASSERT_EQ(read(concat(R"({"a":")", text, R"("})")), concat("[\"", text, "\"]"));
        for (const BytesView beyond : {"x", "\"}", "xxxxxxxxxxxxxxxxxxxx\"}"}) {
            ASSERT_TRUE(read(concat(R"({"a":")", text), beyond).starts_with("error: ")) << size;
        }
    }
}

TEST(Json, ReadsRecordsWithEverNewNames) {
    const Type counts = Type::map(TypeId::String, TypeId::Integer);
    std::string members;
    for (int i = 0; i < 1500; ++i) {
        members += concat("\"", std::string(i % 150, 'k'), i, "\":", i, ",");
    }
    Reading read(spec_of("JSON", {{"ID", TypeId::Integer}}));
    EXPECT_EQ(read(concat("{", members, R"("id":1})")), "[1]");
    EXPECT_EQ(read(concat(R"({"id":2,)", members, R"("z":0})")), "[2]");
    EXPECT_EQ(
        Reading(spec_of("JSON", {{"M", counts}}, true))(concat("{", members, members, R"("z":0})")),
        concat("[{", members, R"("z":0}])"));
}

TEST(Json, WritesEveryColumnWithoutBlanks) {
    Reading wrapped(spec_of("JSON", {{"A", TypeId::String}, {"b\"", TypeId::Double}}));
    wrapped(R"({ "a": "é🐟" })");
    EXPECT_EQ(wrapped.written(), R"({"A":"é\uD83D\uDC1F","b\"":null})");

    Reading bare(spec_of("JSON", {{"A", TypeId::Integer}}, true));
    bare("5");
    EXPECT_EQ(bare.written(), "5");
    EXPECT_EQ(bare("null"), "none");
    EXPECT_EQ(bare.written(), "none");
}

TEST(Json, WritesBackRecordsOfAnyLength) {
    Reading read(
        spec_of("JSON", {{"A", TypeId::String}, {"B", TypeId::Bigint}, {"C", TypeId::String}}));
    for (size_t length = 200; length < 300; ++length) {
        const std::string record =
            concat(R"({"A":")", std::string(length, 'x'), R"(","B":)", INT64_MIN, R"(,"C":"a)",
                   length % 2 == 0 ? "" : "\\n", "\"}");
        read(record);
        EXPECT_EQ(read.written(), record);
    }
}

TEST(Json, WritesNumbersOfEveryLength) {
    Reading read(spec_of("JSON", {{"A", TypeId::Bigint}}, true));
    for (int64_t size = 0; size < INT64_MAX / 2; size += (size / 50) + 1) {
        const auto power = static_cast<int64_t>(std::pow(10, concat(size).size() - 1));
        for (const int64_t number : {size, -size, power, power - 1, INT64_MAX - size}) {
            read(concat(number));
            ASSERT_EQ(read.written(), concat(number));
        }
    }
}

TEST(Json, WritesDecimalsOfEveryLengthAndScale) {
    const auto encoder = make_encoder(spec_of("JSON", {{"A", Type::decimal(40, 20)}}, true));
    const auto written = [&](Value number) {
        Bytes out;
        encoder->encode({&number, 1}, out);
        return out;
    };
    EXPECT_EQ(written(Value::decimal(-50, 3)), "-0.050");
    EXPECT_EQ(written(Value::decimal(INT64_MIN, 18)), "-9.223372036854775808");
    for (int scale = -2; scale <= 20; ++scale) {
        for (int64_t size = 0; size < INT64_MAX / 2; size += (size / 2) + 1) {
            for (const int64_t unscaled : {size, -size, INT64_MAX - size, INT64_MIN + size}) {
                const Value number = Value::decimal(unscaled, scale);
                ASSERT_EQ(written(number), decimal::to_string(number));
            }
        }
    }
}

TEST(Json, EscapesACharacterAtAnyPlace) {
    Reading read(spec_of("JSON", {{"A", TypeId::String}}, true));
    for (size_t before = 0; before < 100; ++before) {
        for (size_t after = 0; after < 36; ++after) {
            const std::string record =
                concat('"', std::string(before, 'x'), "\\n", std::string(after, 'x'), '"');
            read(record);
            ASSERT_EQ(read.written(), record);
        }
    }
}

TEST(JsonText, RepairsTextAndCanSpellOutTimes) {
    const Value items[] = {Value::date(31), Value::timestamp(1001), Value::string("a\xff")};
    const Type type =
        Type::structure({{"D", TypeId::Date}, {"T", TypeId::Timestamp}, {"S", TypeId::String}});
    std::string text;
    append_json(text, Value::structure(items), type, JsonTimes::Text);
    EXPECT_EQ(text, "{\"D\":\"1970-02-01\",\"T\":\"1970-01-01T00:00:01.001\",\"S\":\"a\uFFFD\"}");
}

TEST(Kafka, ReadsAndWritesJavasBytes) {
    const Case cases[] = {
        {TypeId::Integer, "\xff\xff\xff\xfe", "-2"},
        {TypeId::Integer, "12", "!`V`: a KAFKA INTEGER has 4 bytes, not 2"},
        {TypeId::Bigint, "\0\0\0\1\0\0\0\0"s, "4294967296"},
        {TypeId::Double, "\x3f\xf8\0\0\0\0\0\0"s, "1.5"},
        {TypeId::String, "", R"("")"},
        {TypeId::Bytes, "\xff", R"("/w==")"},
    };
    for (const Case& test : cases) {
        Reading read(spec_of("KAFKA", {{"V", test.type}}));
        expect_result(read(test.input), test);
        EXPECT_EQ(read.written(), test.expected.starts_with('!') ? "none" : test.input);
    }
}

TEST(Delimited, ReadsAndWritesFields) {
    const std::string cases[][3] = {
        {"tea,-1,-2.5", R"(["tea",-1,-2.50])", "tea,-1,-2.50"},
        {",,", "[null,null,null]", ",,"},
        {"\n\"a,\"\"b\"\"\" ,\"4\",\r\nmore", R"(["a,\"b\"",4,null])", R"("a,""b""",4,)"},
        {"-x,,", R"(["-x",null,null])", R"("-x",,)"},
        {"x ,,", R"(["x ",null,null])", R"("x ",,)"},
        {"a,1", "error: expected 3 fields separated by ',', and found 2"},
        {"a,1,2,", "error: expected 3 fields separated by ',', and found 4"},
        {"a, 1,2", "error: `N`: the text is not a valid INTEGER"},
        {"\"a,1,2", "error: `S`: a quote is not closed"},
        {"\"a\"b,1,2", "error: `S`: text follows a closing quote"},
    };
    FormatSpec spec = spec_of(
        "DELIMITED", {{"S", TypeId::String}, {"N", TypeId::Integer}, {"D", Type::decimal(4, 2)}});
    Reading read(spec);
    for (const auto& [input, expected, written] : cases) {
        EXPECT_EQ(read(input), expected);
        if (!written.empty()) {
            EXPECT_EQ(read.written(), written);
        }
    }
    for (const auto& [option, delimiter] : {std::pair("TAB", "\t"), {"SPACE", " "}, {"§", "§"}}) {
        spec.options["DELIMITER"] = option;
        Reading custom(spec);
        const std::string record = concat("a,¢", delimiter, "1", delimiter);
        EXPECT_EQ(custom(record), R"(["a,¢",1,null])");
        EXPECT_EQ(custom.written(), record);
    }
}

TEST(Formats, AKeyWithNoColumnsIsIgnored) {
    for (const char* name : {"none", "KAFKA", "Json"}) {
        Reading read({.name = name, .is_key = true});
        EXPECT_EQ(read("anything"), "none");
        EXPECT_EQ(read.written(), "none");
    }
}

TEST(Formats, RefuseWhatTheyCannotHold) {
    const Field number{"N", TypeId::Integer};
    const Type by_number = Type::map(TypeId::Integer, TypeId::String);
    const std::pair<FormatSpec, std::string> cases[] = {
        {spec_of("JSN", {}), "Did you mean JSON?"},
        {spec_of("avro", {{"1A", TypeId::Integer}}), "cannot have the name `1A`"},
        {spec_of("NONE", {number}), "cannot be a VALUE_FORMAT"},
        {{.name = "NONE", .columns = {number}, .is_key = true}, "`N` is a key column"},
        {spec_of("KAFKA", {number, number}), "holds a single column"},
        {spec_of("KAFKA", {{"B", TypeId::Boolean}}), "type BOOLEAN, of column `B`"},
        {spec_of("DELIMITED", {{"M", by_number}}), "type MAP, of column `M`"},
        {{.name = "DELIMITED", .options = {{"DELIMITER", "::"}}}, "VALUE_DELIMITER is '::'"},
        {{.name = "DELIMITED", .options = {{"DELIMITER", " "}}}, "'SPACE'"},
        {{.name = "JSON", .is_key = true, .options = {{"DELIMITER", ";"}}}, "no KEY_DELIMITER"},
        {spec_of("JSON", {{"A", Type::array(Type::structure({{"M", by_number}}))}}), "STRING keys"},
        {spec_of("JSON", {number, number}, true), "single column"},
    };
    for (const auto& [spec, words] : cases) {
        try {
            find_format(spec.name).validate(spec);
            ADD_FAILURE() << "accepted: " << words;
        } catch (const Error& error) {
            EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
        }
    }
}

}  // namespace
}  // namespace weir
