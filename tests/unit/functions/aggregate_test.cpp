#include <algorithm>

#include <gtest/gtest.h>

#include "core/text.h"
#include "core/value_text.h"
#include "functions/builtins.h"
#include "functions/registry.h"
#include "functions/resolution.h"

namespace weir {
namespace {

/// A call whose first `columns` arguments are the row's value, and whose others are constants.
struct Call {
    std::string_view name;
    Type type = TypeId::Integer;
    std::vector<Value> constants;
    size_t columns = 1;
};

class Aggregation {
public:
    explicit Aggregation(const Call& call, const Settings& settings = {}) : call_(call) {
        std::vector<Argument> arguments(call.columns, {.type = call.type});
        std::vector<std::optional<Value>> constants(call.columns);
        for (const Value constant : call.constants) {
            arguments.push_back({.type = constant.kind()});
            constants.emplace_back(constant);
        }
        const Overload& overload = choose_overload(*builtin_functions().find(call.name), arguments);
        const Resolution resolution = resolve_types(overload, arguments, {});
        result_ = resolution.result;
        function_ = overload.make_aggregate({.types = resolution.types,
                                             .constants = constants,
                                             .result = result_,
                                             .settings = settings});
    }

    Aggregation(const Aggregation&) = delete;
    Aggregation& operator=(const Aggregation&) = delete;

    ~Aggregation() {
        for (void* state : states_) {
            function_->destroy(state);
        }
    }

    AggregateFunction* operator->() { return function_.get(); }

    /// The row for a number. Each fifth is NULL.
    std::vector<Value> row(int number) {
        Value value = Value::whole(call_.type.id(), number);
        if (number % 5 == 0) {
            value = {};
        } else if (call_.type.is(TypeId::String)) {
            value = Value::string(arena_.copy(concat("text ", number)));
        } else if (call_.type.is(TypeId::Double)) {
            value = Value::real(number);
        } else if (call_.type.is(TypeId::Decimal)) {
            value = Value::decimal(number * int64_t{500'000'000'000'000'000}, 2);
        }
        std::vector<Value> row(call_.columns, value);
        row.insert(row.end(), call_.constants.begin(), call_.constants.end());
        return row;
    }

    void* state_of(std::span<const int> numbers) {
        void* state = states_.emplace_back(arena_.allocate(function_->state_size()));
        function_->initialize(state);
        for (const int number : numbers) {
            function_->add(state, row(number).data());
        }
        return state;
    }

    void* reloaded(const void* state) {
        Bytes saved;
        function_->save(state, saved);
        ByteReader in(saved);
        void* copy = state_of({});
        function_->load(copy, in);
        EXPECT_TRUE(in.empty());
        return copy;
    }

    std::string text(const void* state) {
        const Value result = function_->result(state, arena_);
        return result.kind() == TypeId::Double ? std::to_string(result.as_double())
                                               : value_text(result, result_);
    }

private:
    Call call_;
    Type result_;
    Arena arena_;
    std::unique_ptr<AggregateFunction> function_;
    std::vector<void*> states_;
};

std::vector<Call> calls() {
    const Value two = Value::integer(2);
    const Value no = Value::boolean(false);
    return {{"COUNT"},
            {"SUM"},
            {"SUM", TypeId::Double},
            {"SUM", Type::decimal(30, 2)},
            {"AVG"},
            {"MIN"},
            {"MAX"},
            {"MIN", TypeId::String},
            {"MAX", Type::decimal(30, 2)},
            {"STDDEV_SAMPLE", TypeId::Double},
            {"CORRELATION", TypeId::Double, {}, 2},
            {"COUNT_DISTINCT", TypeId::String},
            {"COLLECT_LIST", TypeId::String},
            {"COLLECT_SET"},
            {"HISTOGRAM", TypeId::String},
            {"ATTR"},
            {"TOPK", TypeId::String, {two}, 2},
            {"TOPKDISTINCT", TypeId::Integer, {two}},
            {"EARLIEST_BY_OFFSET", TypeId::String},
            {"LATEST_BY_OFFSET", TypeId::Integer, {no}},
            {"LATEST_BY_OFFSET", TypeId::String, {two}},
            {"EARLIEST_BY_OFFSET", TypeId::Integer, {two, no}}};
}

constexpr std::array<int, 9> numbers = {5, 7, -3, 9, 9, 10, 4, 7, 0};

TEST(Aggregates, MergingSavedPartsEqualsAddingInOrder) {
    Settings limited;
    limited.set("ksql.functions.collect_list.limit", "4");
    limited.set("ksql.functions.collect_set.limit", "3");
    for (const Settings& settings : {Settings(), limited}) {
        for (const Call& call : calls()) {
            Aggregation function(call, settings);
            for (size_t cut = 0; cut <= numbers.size(); ++cut) {
                void* merged = function.reloaded(function.state_of(std::span(numbers).first(cut)));
                function->merge(
                    merged, function.reloaded(function.state_of(std::span(numbers).subspan(cut))));
                EXPECT_EQ(function.text(merged), function.text(function.state_of(numbers)))
                    << call.name << " cut at " << cut;
            }
        }
    }
}

TEST(Aggregates, RemovingUndoesAdding) {
    for (const Call& call : calls()) {
        Aggregation function(call);
        void* state = function.state_of(numbers);
        for (size_t left = numbers.size(); left-- > 0 && function->is_removable();) {
            function->remove(state, function.row(numbers[left]).data());
            EXPECT_EQ(function.text(state),
                      function.text(function.state_of(std::span(numbers).first(left))))
                << call.name;
        }
    }
}

TEST(Aggregates, SessionsMergeInOrderOfArrival) {
    for (const auto& [call, expected] : std::initializer_list<std::pair<Call, std::string_view>>{
             {{"EARLIEST_BY_OFFSET"}, "1"},
             {{"LATEST_BY_OFFSET"}, "3"},
             {{"LATEST_BY_OFFSET", TypeId::Integer, {Value::integer(2)}}, "[2, 3]"}}) {
        Aggregation function(call);
        void* second = function.state_of(std::array{1, 2});
        void* first = function.state_of(std::array{3});
        function->interleave(first, second);
        EXPECT_EQ(function.text(first), expected) << call.name;
    }
}

std::vector<int> not_null_numbers(int count) {
    std::vector<int> all(static_cast<size_t>(count));
    std::ranges::generate(all, [next = 1]() mutable { return next += 5; });
    return all;
}

TEST(Aggregates, CountDistinctIsExactAndThenClose) {
    Aggregation function({"COUNT_DISTINCT"});
    EXPECT_EQ(function.text(function.state_of(not_null_numbers(2048))), "2048");
    for (const int count : {2500, 40'000, 200'000}) {
        void* state = function.state_of(not_null_numbers(100));
        function->merge(state, function.reloaded(function.state_of(not_null_numbers(count))));
        EXPECT_NEAR(std::stod(function.text(state)), count, count * 0.025);
    }
}

TEST(Aggregates, HistogramStopsAtAThousandKeysAndMakesRoomAgain) {
    Aggregation function({"HISTOGRAM", TypeId::String});
    Arena arena;
    void* state = function.state_of(not_null_numbers(1200));
    EXPECT_EQ(function->result(state, arena).items().size(), 2000U);
    for (const int number : not_null_numbers(999)) {
        function->remove(state, function.row(number).data());
    }
    function->add(state, function.row(2).data());
    EXPECT_EQ(function.text(state), "{text 5001=1, text 2=1}");
}

}  // namespace
}  // namespace weir
