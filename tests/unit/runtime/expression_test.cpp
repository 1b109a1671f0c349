#include "runtime/expression.h"

#include <vector>

#include <gtest/gtest.h>

#include "core/value_text.h"
#include "parser/parser.h"
#include "planner/expression_binder.h"

namespace weir {
namespace {

using Cases = std::initializer_list<std::pair<std::string_view, std::string_view>>;

class ExpressionTest : public testing::Test, Scope {
protected:
    plan::Expr bind(std::string_view sql) {
        return bind_expression(*parse_expression(sql), *this, {settings_, nullptr});
    }

    std::string evaluate(const plan::Expr& expr) {
        Expression expression(expr, settings_);
        Arena arena;
        try {
            const std::string text = value_text(expression.evaluate(row_.data(), arena), expr.type);
            return expression.has_absorbed_error() ? text + " despite an error" : text;
        } catch (const DataError& error) {
            return std::string("fails: ") + error.what();
        }
    }

    void expect_values(Cases cases) {
        for (const auto& [sql, expected] : cases) {
            SCOPED_TRACE(sql);
            EXPECT_NO_THROW(EXPECT_EQ(evaluate(bind(sql)), expected));
        }
    }

    void expect_refusals(Cases cases) {
        for (const auto& [sql, expected] : cases) {
            try {
                bind(sql);
                ADD_FAILURE() << sql << " is accepted";
            } catch (const SqlError& error) {
                EXPECT_NE(error.render(sql).find(expected), std::string::npos) << error.render(sql);
            }
        }
    }

private:
    plan::Expr column(const ast::Column& column, Span span) override {
        for (size_t i = 0; i < columns_.size(); ++i) {
            if (columns_[i].name == column.name.text) {
                return make_column(i, columns_[i].type, columns_[i].name);
            }
        }
        throw SqlError(span, "no such column");
    }

    Settings settings_;
    std::vector<Field> columns_ = {{"SEVEN", TypeId::Integer},     {"WORD", TypeId::String},
                                   {"PRICE", Type::decimal(5, 2)}, {"ROWTIME", TypeId::Bigint},
                                   {"DAY", TypeId::Date},          {"NO_INT", TypeId::Integer},
                                   {"NO_TEXT", TypeId::String},    {"NO_FLAG", TypeId::Boolean}};
    std::vector<Value> row_ = {Value::integer(7),
                               Value::string("h\u00E9ron"),
                               Value::decimal(1250, 2),
                               Value::bigint(86'400'000),
                               Value::date(1),
                               Value(),
                               Value(),
                               Value()};
};

TEST_F(ExpressionTest, ArithmeticIsJavas) {
    expect_values({
        {"-seven / 2", "-3"},
        {"-seven % 4", "-3"},
        {"2147483647 + seven", "-2147483642"},
        {"2147483648 + seven", "2147483655"},
        {"(-9223372036854775807 - 1) / -1", "-9223372036854775808"},
        {"(-9223372036854775807 - 1) % -1", "0"},
        {"seven / 0", "fails: division by zero"},
        {"seven / 0e0", "Infinity"},
        {"7.5e0 % 2", "1.5"},
        {"price * 1.1 - seven", "6.750"},
        {"price / 0.3", "41.666667"},
        {"price % 0.3", "0.20"},
        {"price + 1e0", "13.5"},
        {"word + '!' + no_text", "h\u00E9ron!null"},
    });
}

TEST_F(ExpressionTest, ResultsHaveKsqlDbsTypes) {
    for (const auto& [sql, type] : Cases{
             {"0.05", "DECIMAL(3, 2)"},
             {"price + seven", "DECIMAL(13, 2)"},
             {"price * price", "DECIMAL(11, 4)"},
             {"price / price", "DECIMAL(13, 8)"},
             {"price % 1.125", "DECIMAL(4, 3)"},
             {"ARRAY[seven, '3000000000']", "ARRAY<BIGINT>"},
             {"CASE WHEN no_flag THEN NULL WHEN TRUE THEN seven ELSE 1e0 END", "DOUBLE"},
         }) {
        EXPECT_EQ(bind(sql).type.to_string(), type) << sql;
    }
}

TEST_F(ExpressionTest, Compares) {
    expect_values({
        {"price = 12.5 AND price > seven AND price < 13e0", "true"},
        {"0e0 / 0 = 0e0 / 0", "false"},
        {"no_int <> 1", "false"},
        {"no_int IS DISTINCT FROM 1", "true"},
        {"no_int IS NOT DISTINCT FROM no_int", "true"},
        {"no_int NOT BETWEEN 1 AND 2", "true"},
        {"day = '1970-01-02' AND day < CAST('1970-01-02T00:01' AS TIMESTAMP)", "true"},
        {"'1970-01-02' = rowtime", "true"},
        {"MAP('a' := 1, 'b' := 2) = MAP('b' := 2.0, 'a' := 1.0)", "true"},
        {"seven IN (1, NULL, '7.0')", "true"},
        {"seven IN (1, no_int, 14 - seven)", "true"},
        {"ARRAY[no_flag, TRUE] IN (ARRAY[NULL, 'yes'])", "true"},
        {"no_int IN (NULL, no_int)", "false"},
        {"STRUCT(a := seven) IN (STRUCT(b := 1, a := 7))", "false"},
        {"CASE seven WHEN 6 THEN 'six' WHEN 7 THEN 'seven' END", "seven"},
        {"CASE WHEN seven > 0 THEN 1 ELSE 1 / 0 END", "1"},
    });
}

TEST_F(ExpressionTest, MatchesLikePatterns) {
    expect_values({
        {"word LIKE 'h_ron'", "true"},
        {"word LIKE '_ron'", "false"},
        {"'abcabd' LIKE '%ab_%d'", "true"},
        {"'abcabd' LIKE '%ab_d'", "false"},
        {"'abcabd' LIKE '%ab_%%b_'", "true"},
        {"'' LIKE '%%'", "true"},
        {"'' LIKE '_'", "false"},
        {"'a.c' NOT LIKE 'a.'", "true"},
        {"'5%#' LIKE '_#%##' ESCAPE '#'", "true"},
        {"'55' LIKE '5#%' ESCAPE '#'", "false"},
        {"word LIKE 'h#' ESCAPE '#'", "fails: a LIKE pattern ends with its escape character"},
    });
}

TEST_F(ExpressionTest, Casts) {
    expect_values({
        {"CAST(-2.9e0 AS INT)", "-2"},
        {"CAST(1e30 AS INT)", "2147483647"},
        {"CAST(4294967303 AS INT)", "7"},
        {"CAST(price AS DECIMAL(2, 0))", "13"},
        {"CAST(price AS DECIMAL(2, 1))", "fails: 12.50 is too large for DECIMAL(2, 1)"},
        {"CAST(' 42 ' AS BIGINT)", "42"},
        {"CAST('3000000000' AS INT)", "fails: cannot read '3000000000' as INTEGER"},
        {"ARRAY[CAST('Ye' AS BOOLEAN), CAST(word AS BOOLEAN)]", "[true, false]"},
        {"CAST(CAST('1969-12-31T23:00' AS TIMESTAMP) AS DATE)", "1969-12-31"},
        {"CAST(CAST('1969-12-31T23:00' AS TIMESTAMP) AS TIME)", "23:00"},
        {"CAST(MAP(1.2 := 'a', 1.4 := 'b') AS MAP<INT, STRING>)", "{1=b}"},
        {"CAST(STRUCT(a := '5', b := 6) AS STRUCT<b STRING, c INT, a DOUBLE>)",
         "Struct{B=6,A=5.0}"},
    });
}

TEST_F(ExpressionTest, BuildsAndReadsNestedValues) {
    expect_values({
        {"ARRAY[4, 5, seven][-1]", "7"},
        {"ARRAY[ARRAY[4][0], ARRAY[4][2], ARRAY[4][-2], ARRAY[4][no_int]]",
         "[null, null, null, null]"},
        {"MAP('k' := 1, word := 2, 'k' := 3)", "{k=3, h\u00E9ron=2}"},
        {"MAP('k' := STRUCT(f := seven))['k']->f", "7"},
        {"MAP('k' := STRUCT(f := seven))['other']->f", "null"},
        {"ARRAY[word, 1.50, TRUE]", "[h\u00E9ron, 1.50, true]"},
        {"ARRAY[STRUCT(a := 1), STRUCT(b := word, a := '2.5')]",
         "[Struct{A=1.0}, Struct{A=2.5,B=h\u00E9ron}]"},
    });
}

TEST_F(ExpressionTest, AFailureSpreadsUntilItIsAbsorbed) {
    expect_values({
        {"no_int + 1 IS NULL", "null"},
        {"no_flag OR TRUE", "null"},
        {"TRUE OR no_flag", "true"},
        {"no_text NOT LIKE 'a'", "null"},
        {"ARRAY[no_int * 2, seven]", "[null, 7]"},
        {"STRUCT(a := seven / 0, b := 1)", "Struct{B=1} despite an error"},
    });
}

TEST_F(ExpressionTest, RefusalsNameThePlaceAndTheTypes) {
    expect_refusals({
        {"1 + (word * 2)", "1:6: * takes two numbers, not WORD (STRING) and 2 (INTEGER)"},
        {"seven = word", "cannot compare SEVEN (INTEGER) with WORD (STRING)"},
        {"seven = NULL", "Use IS NULL"},
        {"no_flag < TRUE", "has no order"},
        {"TRUE AND seven", "1:10: AND takes a BOOLEAN, not SEVEN (INTEGER)"},
        {"seven IN (1, 'one')", "1:14: cannot read 'one' as INTEGER"},
        {"ARRAY[word, seven]", "SEVEN is INTEGER, which does not go with the STRING"},
        {"rowtime > 'noon'", "cannot read 'noon' as a time"},
        {"CAST(no_flag AS INT)", "cannot cast BOOLEAN to INTEGER"},
        {"CAST(seven AS money)", "there is no type MONEY"},
        {"STRUCT(city := word)->cty", "has no field CTY. Did you mean CITY?"},
        {"ARRAY[1][word]", "WORD (STRING) cannot be a subscript"},
        {"CASE WHEN TRUE THEN 1 ELSE word END", "need one type"},
        {"nothing(1)", "there is no function NOTHING"},
    });
}

TEST_F(ExpressionTest, RefusesAnExpressionThatDoublesAtEachLevel) {
    std::string sql = "seven";
    for (int level = 0; level < 30; ++level) {
        sql.insert(0, "CASE ").append(" WHEN 1 THEN 2 WHEN 2 THEN 1 END");
    }
    expect_refusals({{sql, "too large"}});
}

TEST_F(ExpressionTest, CoercesForAColumn) {
    const auto coerced = [&](std::string_view sql, std::string_view type) {
        const auto expr = coerce(bind(sql), resolve_type(parse_type(type), nullptr));
        return expr ? evaluate(*expr) : "refused";
    };
    EXPECT_EQ(coerced("3", "DECIMAL(3, 2)"), "3.00");
    EXPECT_EQ(coerced("30", "DECIMAL(3, 2)"), "refused");
    EXPECT_EQ(coerced("3.125", "DECIMAL(3, 2)"), "refused");
    EXPECT_EQ(coerced("3000000000", "INT"), "refused");
    EXPECT_EQ(coerced("'3'", "INT"), "refused");
    EXPECT_EQ(coerced("ARRAY['2031-05']", "ARRAY<DATE>"), "[2031-05-01]");
    EXPECT_EQ(coerced("ARRAY['May']", "ARRAY<DATE>"), "refused");
    EXPECT_EQ(coerced("STRUCT(b := 1, z := 2)", "STRUCT<a INT, b DOUBLE>"), "Struct{B=1.0}");
}

TEST_F(ExpressionTest, PrintsWithItsConversions) {
    EXPECT_EQ(to_string(bind("seven + 1e0 > 2 OR STRUCT(a := word)->a NOT LIKE 'it''s'")),
              "(((CAST(SEVEN AS DOUBLE) + 1.0) > 2.0) OR "
              "(NOT (STRUCT(A := WORD)->A LIKE 'it''s')))");
}

}  // namespace
}  // namespace weir
