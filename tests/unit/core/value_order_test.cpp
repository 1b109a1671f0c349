#include "core/value_order.h"

#include <cmath>
#include <vector>

#include <gtest/gtest.h>

#include "core/decimal.h"

namespace weir {
namespace {

TEST(ValueOrder, SortsEachType) {
    const Value items[] = {Value::integer(1), Value::integer(2)};
    const std::vector<Value> ascending[] = {
        {Value(), Value::bigint(INT64_MIN), Value::bigint(0)},
        {Value::real(-HUGE_VAL), Value::real(-0.0), Value::real(0), Value::real(HUGE_VAL),
         Value::real(NAN)},
        {Value::decimal(-2, 0), Value::decimal(99, 2), Value::decimal(1, 0)},
        {Value::string(""), Value::string("Z"), Value::string("a"), Value::string("\U0001F600"),
         Value::string("\uFF21")},
        {Value::bytes("\x7F"), Value::bytes("\x80")},
        {Value::array({}), Value::array({items, 1}), Value::array(items),
         Value::array({items + 1, 1})},
    };
    for (const auto& values : ascending) {
        for (size_t i = 1; i < values.size(); ++i) {
            EXPECT_LT(compare_values(values[i - 1], values[i]), 0) << i;
            EXPECT_GT(compare_values(values[i], values[i - 1]), 0) << i;
        }
    }
}

TEST(ValueOrder, EqualValuesHashAlike) {
    Arena arena;
    const Value pairs[] = {Value::string("a"), Value::integer(1), Value::string("b"), Value()};
    const Value swapped[] = {pairs[2], pairs[3], pairs[0], pairs[1]};
    const std::pair<Value, Value> cases[] = {
        {Value::real(NAN), Value::real(-NAN)},
        {Value::decimal(15, 1), *decimal::parse("1.5" + std::string(40, '0'), arena)},
        {Value::decimal(0, 0), Value::decimal(0, 3)},
        {Value::map(pairs), Value::map(swapped)},
    };
    for (const auto& [left, right] : cases) {
        EXPECT_TRUE(equal_values(left, right));
        EXPECT_EQ(hash_value(left), hash_value(right));
    }
}

}  // namespace
}  // namespace weir
