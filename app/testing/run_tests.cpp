#include <algorithm>
#include <iostream>

#include "app/commands.h"
#include "app/scratch.h"
#include "app/testing/record_files.h"
#include "app/testing/sql_test.h"
#include "core/log.h"

namespace weir {
namespace {

using testing::RunPlan;
using testing::Test;
using testing::TopicContents;
using testing::Upset;

struct Run {
    TopicContents contents;
    size_t inputs = 0;
};

Run run_once(const Scratch& scratch, const Test& test, const RunPlan& plan) {
    testing::TestServer server(scratch.settings(), plan);
    test.play(server);
    return {server.contents(), server.inputs()};
}

std::string first_difference(const TopicContents& plain, const TopicContents& upset) {
    for (const auto& [topic, records] : plain) {
        const auto other = upset.contains(topic) ? upset.at(topic) : TopicContents::mapped_type();
        if (records != other) {
            const auto same = std::ranges::mismatch(records, other).in1 - records.begin();
            return concat("the topic ", topic, " differs from record ", same + 1, " on. It has ",
                          other.size(), " records, and otherwise ", records.size(), ".");
        }
    }
    return "the topics differ.";
}

/// Throws Error if the test fails.
void run_test(const Scratch& scratch, const Test& test, bool restarts) {
    const RunPlan plain_plan{.start_time = system_clock().now()};
    const Run plain = run_once(scratch, test, plain_plan);
    if (!restarts || plain.inputs == 0) {
        return;
    }
    for (const Upset upset : {Upset::Restart, Upset::WipeState}) {
        const RunPlan plan{upset, (plain.inputs + 1) / 2, plain_plan.start_time};
        try {
            const TopicContents contents = run_once(scratch, test, plan).contents;
            // With RANDOM or UUID no two runs agree, and only the assertions can judge.
            if (contents != plain.contents &&
                run_once(scratch, test, plain_plan).contents == plain.contents) {
                throw Error(first_difference(plain.contents, contents));
            }
        } catch (const Error& error) {
            throw Error(concat(upset == Upset::Restart ? "with a restart" : "with the state wiped",
                               " after input ", plan.after_inputs, ": ", error.what()));
        }
    }
}

std::vector<Test> read_tests(const TestOptions& options) {
    std::vector<Test> tests;
    if (!options.sql_file.empty()) {
        tests.push_back(
            testing::read_record_test(options.sql_file, options.input_file, options.output_file));
    }
    for (const std::string& path : options.paths) {
        for (const std::string& file : sql_files(path)) {
            std::ranges::move(testing::read_sql_tests(file), std::back_inserter(tests));
        }
    }
    std::erase_if(
        tests, [&](const Test& test) { return test.name.find(options.only) == std::string::npos; });
    if (tests.empty()) {
        throw Error("found no tests");
    }
    return tests;
}

}  // namespace

int run_tests(const TestOptions& options) {
    const Scratch scratch;
    logging::set_level(logging::Level::Warn);
    const std::vector<Test> tests = read_tests(options);
    size_t failed = 0;
    for (const Test& test : tests) {
        try {
            run_test(scratch, test, options.restarts);
            std::cout << "ok      " << test.name << '\n';
        } catch (const Error& error) {
            ++failed;
            std::cout << "FAILED  " << test.name << '\n' << error.what() << '\n';
        }
        std::cout.flush();
    }
    std::cout << tests.size() - failed << " passed, " << failed << " failed\n";
    return failed == 0 ? 0 : 1;
}

}  // namespace weir
