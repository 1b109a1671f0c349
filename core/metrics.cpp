#include "core/metrics.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/text.h"
#include "core/utf8.h"

namespace weir {
namespace {

std::string number_text(double value) {
    if (!std::isfinite(value)) {
        const std::string_view infinite = value > 0 ? "+Inf" : "-Inf";
        return std::string(std::isnan(value) ? "NaN" : infinite);
    }
    const auto format = std::abs(value) < 1e15 && value == std::trunc(value)
                            ? std::chars_format::fixed
                            : std::chars_format::general;
    std::array<char, 32> digits{};
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value, format).ptr;
    return {digits.data(), end};
}

void add_sample(std::string& out, std::string_view name, const MetricsPage::Labels& labels,
                double value) {
    out += name;
    char separator = '{';
    for (const auto& [label, text] : labels) {
        out += concat(std::exchange(separator, ','), label, "=\"");
        for (const char c : utf8::repair(text)) {
            if (c == '\\' || c == '"' || c == '\n') {
                out += '\\';
            }
            out += c == '\n' ? 'n' : c;
        }
        out += '"';
    }
    out += concat(labels.empty() ? " " : "} ", number_text(value), '\n');
}

}  // namespace

void Histogram::observe(double value, int64_t times) {
    counts_[std::ranges::lower_bound(bounds_, value) - bounds_.begin()] += times;
    sum_ += value * static_cast<double>(times);
}

Gauge::Part Gauge::add_part(int64_t initial) {
    auto part = std::make_shared<std::atomic<int64_t>>(initial);
    const std::scoped_lock lock(mutex_);
    std::erase_if(parts_, [](const auto& each) { return each.expired(); });
    parts_.push_back(part);
    return part;
}

std::vector<int64_t> Gauge::parts() const {
    std::vector<int64_t> values;
    const std::scoped_lock lock(mutex_);
    for (const auto& each : parts_) {
        if (const Part part = each.lock()) {
            values.push_back(*part);
        }
    }
    return values;
}

std::string& MetricsPage::family(Metric metric, std::string_view type) {
    std::string& lines = families_[std::string(metric.name)];
    if (lines.empty()) {
        lines = concat("# HELP ", metric.name, ' ', metric.help, "\n# TYPE ", metric.name, ' ',
                       type, '\n');
    }
    return lines;
}

void MetricsPage::counter(Metric metric, const Labels& labels, double value) {
    add_sample(family(metric, "counter"), metric.name, labels, value);
}

void MetricsPage::gauge(Metric metric, const Labels& labels, double value) {
    add_sample(family(metric, "gauge"), metric.name, labels, value);
}

void MetricsPage::histogram(Metric metric, const Labels& labels, const Histogram& histogram) {
    std::string& lines = family(metric, "histogram");
    Labels bucket = labels;
    bucket.emplace_back("le", "");
    double count = 0;
    for (size_t i = 0; i < histogram.counts_.size(); ++i) {
        count += static_cast<double>(histogram.counts_[i].load());
        bucket.back().second =
            i < histogram.bounds_.size() ? number_text(histogram.bounds_[i]) : "+Inf";
        add_sample(lines, concat(metric.name, "_bucket"), bucket, count);
    }
    add_sample(lines, concat(metric.name, "_sum"), labels, histogram.sum_);
    add_sample(lines, concat(metric.name, "_count"), labels, count);
}

std::string MetricsPage::text() const {
    std::string text;
    for (const auto& [name, lines] : families_) {
        text += lines;
    }
    return text;
}

}  // namespace weir
