#include "parser/parser.h"

#include <random>

#include <gtest/gtest.h>

#include "core/text.h"
#include "parser/expression_tree.h"
#include "parser/script.h"

namespace weir {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

template <typename Node>
Node parsed(std::string_view sql) {
    return std::get<Node>(parse_statement(sql).node);
}

std::string refusal(std::string_view sql) {
    try {
        parse_statements(sql);
    } catch (const SqlError& error) {
        return error.render(sql);
    }
    return "accepted";
}

std::string repeated(std::string_view text, int times) {
    std::string out;
    for (int i = 0; i < times; ++i) {
        out += text;
    }
    return out;
}

TEST(Parser, ExpressionsPrintWithTheirStructureAndReadBack) {
    for (const auto& [sql, printed] : Pairs{
             {"a + b * 2 - c % 3", "((A + (B * 2)) - (C % 3))"},
             {"not a = 1 and b != 2 or c", "(((NOT (A = 1)) AND (B <> 2)) OR C)"},
             {"t - interval '2 seconds'", "(T - INTERVAL '2000' MILLISECOND)"},
             {"count(*) filter (where a)", "COUNT(*) FILTER (WHERE A)"},
             {"sum(a) over (partition by k order by t desc nulls last range between interval '1' "
              "second preceding and current row)",
              "SUM(A) OVER (PARTITION BY K ORDER BY T DESC NULLS LAST RANGE INTERVAL '1000' "
              "MILLISECOND PRECEDING)"},
             {"2nd -1", "(2ND - 1)"},
             {"- -1.50", "(-(-1.50))"},
             {"-a * +b", "((-A) * (+B))"},
             {"a || b + 1", "(A || (B + 1))"},
             {"a not between 1 and 2 and b", "((A NOT BETWEEN 1 AND 2) AND B)"},
             {"a is not null or a is not distinct from b",
              "((A IS NOT NULL) OR (A IS NOT DISTINCT FROM B))"},
             {"a not in (1, null, true)", "(A NOT IN (1, null, true))"},
             {"a like 'it''s!%' escape '!'", "(A LIKE 'it''s!%' ESCAPE '!')"},
             {"case a when 1 then 2 else 3 end", "(CASE A WHEN 1 THEN 2 ELSE 3 END)"},
             {"s.`a``b`->\"From\"[1]->c", "S.`a``b`->`From`[1]->C"},
             {"cast(a as map<varchar(string), array<struct<x int, y money>>>)",
              "CAST(A AS MAP<STRING, ARRAY<STRUCT<X INTEGER, Y MONEY>>>)"},
             {"cast(a as struct<>)", "CAST(A AS STRUCT<>)"},
             {"array[map('k' := struct(f := .5))]", "ARRAY[MAP('k' := STRUCT(F := .5))]"},
             {"count(*) + count(distinct a)", "(COUNT(*) + COUNT(DISTINCT A))"},
             {"reduce(a, (0), (s, x) => s + f(x, y => y))",
              "REDUCE(A, 0, (S, X) => (S + F(X, (Y) => Y)))"},
             {"date '2031-02-03'", "CAST('2031-02-03' AS DATE)"},
             {"decimal '-12'", "-12."},
             {"size + key /* c */ + time -- d", "((SIZE + KEY) + TIME)"},
         }) {
        EXPECT_EQ(ast::to_sql(*parse_expression(sql)), printed);
        EXPECT_EQ(ast::to_sql(*parse_expression(printed)), printed);
    }
}

TEST(Parser, NumbersTakeTheSmallestKindThatHoldsThem) {
    using Kind = ast::LiteralKind;
    for (const auto& [sql, kind] : std::vector<std::pair<std::string, Kind>>{
             {"-2147483648", Kind::Integer},
             {"2147483648", Kind::Bigint},
             {"-9223372036854775808", Kind::Bigint},
             {"3.", Kind::Decimal},
             {"3e-2", Kind::Double},
         }) {
        EXPECT_EQ(parse_expression(sql)->as<ast::Literal>()->kind, kind) << sql;
    }
}

TEST(Parser, TimeUnitsAreColumnsExceptWhereAFunctionTakesOne) {
    const auto first = [](std::string_view sql) {
        return ast::children(*parse_expression(sql))[0];
    };
    EXPECT_EQ(first("timestampadd(hour, 1, t)")->as<ast::IntervalUnit>()->millis, 3'600'000);
    EXPECT_NE(first("ifnull(hour, 1)")->as<ast::Column>(), nullptr);
}

TEST(Parser, OperandsCanBeReplaced) {
    const ast::ExprPtr zero = parse_expression("0");
    const ast::ExprPtr changed =
        ast::with_children(*parse_expression("case when a then b end"),
                           [&](const auto&) { return ast::ExprPtr(zero); });
    EXPECT_EQ(ast::to_sql(*changed), "(CASE WHEN 0 THEN 0 END)");
}

TEST(Parser, ReadsEveryClauseOfAQuery) {
    const auto query = parsed<ast::Query>(
        "select l.*, r.s->*, count(*) n from l full outer join rights r within (1 second, 2 "
        "minutes) grace period 1 hour on l.k = r.k where x group by (a, (b + 1) * 2) "
        "window hopping (size 1 day, advance by 1 hour, grace period 0 seconds, retention 2 days) "
        "having y emit final limit 7;");
    EXPECT_EQ(query.select.at(0).source.value().text, "L");
    EXPECT_EQ(query.select.at(1).kind, ast::SelectItem::Kind::AllFields);
    EXPECT_EQ(query.select.at(2).alias.value().text, "N");
    EXPECT_EQ(query.joins.at(0).kind, ast::JoinKind::Full);
    EXPECT_EQ(query.joins.at(0).within.value().after.millis, 120'000);
    EXPECT_EQ(query.group_by.size(), 2U);
    EXPECT_EQ(query.window.value().retention.value().millis, 172'800'000);
    EXPECT_EQ(query.emit, ast::Emit::Final);
    EXPECT_EQ(query.limit, 7);
    EXPECT_FALSE(parsed<ast::Query>("select a from s partition by (a + 1) * 2;").from.alias);
}

TEST(Parser, ReadsDefinitions) {
    const auto table = parsed<ast::CreateSource>(
        "\xEF\xBB\xBF create source table if not exists `t` (k int primary key, h bytes "
        "header('trace')) with ('kafka_topic'='t', partitions=2);");
    EXPECT_TRUE(table.read_only && table.if_not_exists);
    EXPECT_EQ(table.name.text, "t");
    EXPECT_EQ(table.columns.at(1).header_key, "trace");
    EXPECT_EQ(table.properties.at(0).name.text, "KAFKA_TOPIC");
    EXPECT_TRUE(
        parsed<ast::CreateAsSelect>("create or replace stream a as select * from b;").or_replace);
    EXPECT_EQ(parsed<ast::InsertSelect>("insert into a with (query_id='q') select * from b;")
                  .properties.size(),
              1U);
    EXPECT_EQ(parsed<ast::InsertValues>("insert into a (x, y) values (1, 2);").values.size(), 2U);
    EXPECT_EQ(parsed<ast::AlterSource>("alter table t add column a int, add b int;").added.size(),
              2U);
    EXPECT_TRUE(parsed<ast::DropSource>("drop stream if exists s delete topic;").delete_topic);
    EXPECT_TRUE(parsed<ast::CreateType>("create type if not exists t as int;").if_not_exists);
    EXPECT_TRUE(parsed<ast::DropType>("drop type if exists t;").if_exists);
    EXPECT_EQ(parsed<ast::CreateConnector>("create sink connector c with (\"a.b\"='c');")
                  .properties.at(0)
                  .name.text,
              "a.b");
    EXPECT_TRUE(parsed<ast::DropConnector>("drop connector if exists c;").if_exists);
}

TEST(Parser, ReadsTheOtherStatements) {
    EXPECT_FALSE(parsed<ast::ControlQuery>("pause all;").query_id);
    EXPECT_EQ(parsed<ast::Show>("list all topics extended;").what, ast::Show::What::AllTopics);
    EXPECT_TRUE(parsed<ast::Show>("describe tables extended;").extended);
    EXPECT_TRUE(parsed<ast::Describe>("describe extended s;").extended);
    EXPECT_EQ(parsed<ast::Describe>("describe function;").what, ast::Describe::What::Source);
    EXPECT_EQ(parsed<ast::Describe>("describe function len;").name.text, "LEN");
    EXPECT_EQ(parsed<ast::Explain>("explain select a from s;").statement->text, "select a from s;");
    EXPECT_TRUE(parsed<ast::Explain>("explain ctas_t_1;").query_id);
    EXPECT_EQ(parsed<ast::SetProperty>("set 'a'='b';").value, "b");
    EXPECT_EQ(parsed<ast::AlterSystem>("alter system 'a'='b';").value, "b");
    EXPECT_EQ(parsed<ast::DefineVariable>("undefine Env;").name, "Env");
    EXPECT_EQ(parsed<ast::Print>("print Raw from beginning sample 3 limit 1;").topic.text, "Raw");
    EXPECT_EQ(parsed<ast::RunScript>("run script 'a.sql';").path, "a.sql");
    EXPECT_FALSE(parsed<ast::AssertTopic>("assert not exists topic t timeout 1 second;").exists);
    EXPECT_EQ(parsed<ast::AssertSchema>("assert schema subject 's' id 4;").id, 4);
    EXPECT_TRUE(parsed<ast::AssertValues>("assert null values t (k) key (1);").tombstone);
    EXPECT_EQ(parsed<ast::AssertSource>("assert stream s (a int);").expected.columns.size(), 1U);
}

TEST(Parser, WordsThatKsqlDbLacksAreStillNames) {
    for (const std::string word :
         {"QUALIFY", "UNION", "ORDER", "OVER", "FILTER", "INTERVAL", "PROCESS", "CHANGES", "STATE",
          "INITIAL", "CASCADE", "CROSS", "USING"}) {
        for (const std::string rest : {"", "emit changes", "partition by a", "where a",
                                       "join t on a", "group by a", "limit 1"}) {
            const auto query = parsed<ast::Query>(
                concat("select f(", word, ") ", word, " from ", word, ' ', word, ' ', rest, ';'));
            EXPECT_EQ(query.select.front().alias.value_or(ast::Name{}).text, word);
            EXPECT_EQ(query.from.alias.value_or(ast::Name{}).text, word) << rest;
        }
    }
}

TEST(Parser, CodeIsOneTokenWhateverItHolds) {
    const std::string code = " return '${x}' -- it's; $$ ";
    const std::string sql =
        concat("create function f() returns int language lua as $c$", code, "$c$;");
    EXPECT_EQ(parsed<ast::CreateRoutine>(substitute_variables(sql, {})).body, code);
    EXPECT_EQ(split_script(sql + sql).statements.size(), 2U);
}

TEST(Parser, ErrorsNameThePlaceAndTheCause) {
    for (const auto& [sql, message] : Pairs{
             {"selct a from s;", "1:1: no statement starts with SELCT. Did you mean SELECT?"},
             {"show streams -- no end", "1:13: expected a semicolon, but the text ends here."},
             {"select a,\n from s;", "2:2: expected an expression, but found from."},
             {"select \u2018a\u2019 from s;", "1:8: this is a curly quote"},
             {"select\u00A0a from s;", "1:7: this is a no-break space"},
             {"select 'a from s;", "1:8: this quotation has no closing '"},
             {"/* open", "1:1: this comment has no closing */"},
             {"select 2.5x from s;", "neither a number nor a name"},
             {"select 99999999999999999999 from s;", "does not fit a BIGINT"},
             {"select 1e999 from s;", "does not fit a DOUBLE"},
             {"select ${x} from s;", "the variable ${x} is not defined"},
             {"select s.a.b from s;", "read with ->"},
             {"select * from a cross join b x cross join c;", "accepted"},
             {"select * from a join b using (c);", "1:24: weir has no USING"},
             {"select * from a limit 1 offset 1;", "weir has no OFFSET"},
             {"select 1 union select 2;", "1:10: write UNION ALL"},
             {"select 1 limit 1 union all select 2;", "after the last query"},
             {"with a as (select 1), a as (select 2) select 3;", "two queries named A"},
             {"select sum(a) over (rows between 1 preceding and 1 following);", "CURRENT ROW"},
             {"select t + interval '1.5' hour;", "1:21: an interval is a whole number"},
             {"create function f() returns int language lua as $a$ $$;", "no closing $a$"},
             {"create processor p returns (a int) state (b int)", "expected VALUE<type>"},
             {"select a from s window session (2 weeks);", "expected MILLISECONDS"},
             {"select a from s window session (999999999999999 days);", "too long"},
             {"create stream s (a decimal(2, 3));", "at least its scale"},
             {"create stream s (a struct<b int, b int>);", "two fields named B"},
             {"create stream s with (a=1, A=2);", "the property A is set twice"},
             {"print a-b;", "between quotes"},
         }) {
        EXPECT_NE(refusal(sql).find(message), std::string::npos) << refusal(sql);
    }
}

TEST(Parser, DepthIsBoundedButLongFiltersAreFine) {
    constexpr int many = 5000;
    for (const std::string& deep :
         {repeated("(", many), repeated("not ", many), repeated("- ", many), repeated("f(", many),
          repeated("a + ", many), "a" + repeated("->b", many), repeated("f(x => ", many),
          repeated("* from (select ", many), "* from " + repeated("changes(", many),
          "cast(a as " + repeated("array<", many)}) {
        EXPECT_NE(refusal(concat("select ", deep, " a from s;")).find("deep"), std::string::npos);
    }
    EXPECT_EQ(refusal(concat("select a from s where ", repeated("a = 1 or ", many), "b;")),
              "accepted");
}

TEST(Parser, ShuffledTokensParseOrAreRefused) {
    const auto words = split(
        "select create stream table insert into values as from where join on "
        "window session within ( ) [ ] < > , ; . -> => := * - a 1 'x' case "
        "when then end cast array struct explain assert group by ${v} `",
        ' ');
    std::seed_seq seed{7};
    std::mt19937 random(seed);
    for (int round = 0; round < 3000; ++round) {
        std::string sql = round % 2 == 0 ? "select " : "";
        for (int i = 0; i < 8; ++i) {
            sql += concat(words[random() % (words.size() - (i < 7 ? 2 : 0))], ' ');
        }
        EXPECT_NO_THROW(refusal(sql)) << sql;
    }
}

TEST(Script, SplitsAtSemicolonsOutsideQuotesAndComments) {
    const std::string text = "-- a;\nselect ';' /* ; */ `;`;; drop ?;\n print 'open;";
    const Script script = split_script(text);
    ASSERT_EQ(script.statements.size(), 2U);
    EXPECT_EQ(text_of(text, script.statements[0]), "select ';' /* ; */ `;`;");
    EXPECT_EQ(text_of(text, script.statements[1]), "drop ?;");
    EXPECT_EQ(text_of(text, script.unfinished), "print 'open;");
    EXPECT_EQ(split_script("a; -- done").unfinished.length, 0U);
}

TEST(Script, VariablesNeverAddSyntax) {
    Variables variables = {{"n", "-1"}, {"who", "O'Neil"}, {"two", "a, b"}, {"word", "from"}};
    define_variable(variables, "Name", "old");
    define_variable(variables, "NAME", "clicks");
    EXPECT_EQ(substitute_variables("${name} '${WHO} $${who} ${no}' -${n} -- ${no}", variables),
              "clicks 'O''Neil ${who} ${no}' - -1 -- ${no}");
    EXPECT_THROW(substitute_variables("${two}", variables), SqlError);
    EXPECT_THROW(substitute_variables("${word}", variables), SqlError);
    EXPECT_TRUE(undefine_variable(variables, "name"));
    EXPECT_THROW(substitute_variables("${name}", variables), SqlError);
}

}  // namespace
}  // namespace weir
