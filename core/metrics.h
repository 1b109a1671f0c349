#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Any thread may use the instruments here. Each use costs an atomic operation, so code that runs
// for every row adds up a batch first.
namespace weir {

using Counter = std::atomic<int64_t>;

class Histogram {
public:
    /// The upper bounds of the buckets, ascending. One more bucket takes the rest.
    using Bounds = std::array<double, 14>;

    static constexpr Bounds seconds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                       0.25,  0.5,    1,     2.5,  5,     10,   30};
    static constexpr Bounds long_seconds = {0.1, 0.25, 0.5, 1,   2.5,  5,      10,
                                            30,  60,   300, 900, 3600, 21'600, 86'400};
    static constexpr Bounds amounts = {1,    3,   10,  30,  100, 300, 1000,
                                       3000, 1e4, 3e4, 1e5, 1e6, 1e7, 1e8};

    /// The bounds outlive it.
    explicit Histogram(const Bounds& bounds) : bounds_(bounds) {}

    void observe(double value, int64_t times = 1);

private:
    friend class MetricsPage;

    const Bounds& bounds_;
    std::array<Counter, std::tuple_size_v<Bounds> + 1> counts_{};
    std::atomic<double> sum_ = 0;
};

/// A level of which each task has its own part, for as long as it holds that part.
class Gauge {
public:
    using Part = std::shared_ptr<std::atomic<int64_t>>;

    Part add_part(int64_t initial);
    std::vector<int64_t> parts() const;

private:
    mutable std::mutex mutex_;
    std::vector<std::weak_ptr<std::atomic<int64_t>>> parts_;
};

/// Gathers samples in any order, and writes them in Prometheus's text format. For one thread.
class MetricsPage {
public:
    struct Metric {
        /// A counter's ends in "_total".
        std::string_view name;
        std::string_view help;
    };
    using Labels = std::vector<std::pair<std::string_view, std::string>>;

    void counter(Metric metric, const Labels& labels, double value);
    void gauge(Metric metric, const Labels& labels, double value);
    void histogram(Metric metric, const Labels& labels, const Histogram& histogram);

    std::string text() const;

private:
    std::string& family(Metric metric, std::string_view type);

    std::map<std::string, std::string, std::less<>> families_;
};

}  // namespace weir
