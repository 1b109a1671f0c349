#include "tests/unit/runtime/simulation.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <tuple>

#include <gtest/gtest.h>

#include "broker/open.h"
#include "broker/read_range.h"
#include "core/text.h"
#include "state/open.h"
#include "tests/unit/planner/planning.h"

namespace weir {
namespace {

constexpr int32_t partitions = 2;
constexpr int64_t round_ms = 1000;
constexpr int64_t window_ms = 3000;
constexpr int64_t gap_ms = 600;
constexpr int64_t within_ms = 700;

std::string statement_of(Simulated kind, const std::string& sink) {
    const std::string totals =
        concat("CREATE TABLE ", sink, " AS SELECT shop, COUNT(*) AS n, SUM(amount) FROM orders ");
    switch (kind) {
        case Simulated::Window:
            return concat(totals, "WINDOW TUMBLING (SIZE ", window_ms,
                          " MILLISECONDS, GRACE PERIOD 2 SECONDS) GROUP BY shop;");
        case Simulated::Session:
            return concat(totals, "WINDOW SESSION (", gap_ms, " MILLISECONDS) GROUP BY shop;");
        case Simulated::Join:
            return concat("CREATE STREAM ", sink, " AS SELECT o.shop, o.amount, p.amount ",
                          "FROM orders o JOIN payments p WITHIN ", within_ms,
                          " MILLISECONDS ON o.shop = p.shop;");
        default:
            return totals + "GROUP BY shop;";
    }
}

class Adder final : public RowSink {
public:
    void write(std::span<const ResultRow> rows) override {
        for (const ResultRow& row : rows) {
            sum += row.columns[0].as_int();
        }
    }
    bool has_room(const std::function<void()>& /*wake*/) override { return true; }
    bool is_closed() const override { return false; }
    void finish(QueryEnd /*end*/, const std::string& /*message*/) override {}

    int64_t sum = 0;
};

/// Empty if they are equal.
template <typename Value>
std::string first_difference(const std::map<Bytes, Value>& found,
                             const std::map<Bytes, Value>& expected) {
    const auto [have, want] = std::ranges::mismatch(found, expected);
    if (have == found.end() && want == expected.end()) {
        return "";
    }
    return concat("found ", have == found.end() ? "no more" : testing::PrintToString(*have),
                  ", expected ",
                  want == expected.end() ? "no more" : testing::PrintToString(*want));
}

}  // namespace

Simulation::Simulation(const Options& options)
    : folder_(testing::TempDir() + "weir-simulation-XXXXXX"), random_(options.seed) {
    if (mkdtemp(folder_.data()) == nullptr) {
        throw std::runtime_error("cannot make " + folder_);
    }
    settings_.set("ksql.streams.num.stream.threads", std::to_string(options.workers));
    settings_.set("ksql.streams.auto.offset.reset", "earliest");
    settings_.set("weir.slots", "2");
    settings_.set("weir.partition.idle.timeout.ms", "3600000");
    // With one worker only `settle` commits, so that each round makes the same calls.
    settings_.set("ksql.streams.commit.interval.ms", options.workers == 1 ? "300000" : "1");
    log_ = open_broker(settings_, folder_ + "/log", system_clock());
    rocks_ = open_state_database(folder_ + "/state");
    broker_ = with_faults(*log_, faults_, options.order);
    state_ = with_faults(*rocks_, faults_);
    plan(options.queries);
    start();
}

Simulation::~Simulation() {
    engine_.reset();
    broker_.reset();
    log_.reset();
    rocks_.reset();
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

void Simulation::plan(const std::vector<Simulated>& queries) {
    Planning planning;
    for (const std::string topic : {"orders", "payments"}) {
        log_->create_topic({.name = topic, .partitions = partitions});
        planning.run(concat("CREATE STREAM ", topic, " (shop STRING, amount BIGINT) WITH (",
                            "KAFKA_TOPIC='", topic,
                            "', VALUE_FORMAT='DELIMITED', PARTITIONS=", partitions, ");"));
    }
    for (const Simulated kind : queries) {
        const std::string sink = concat("SINK", queries_.size());
        log_->create_topic({.name = sink, .partitions = partitions});
        const auto query = planning.run(statement_of(kind, sink)).start;
        QuerySpec spec{
            .id = query->id, .incarnation = 1, .root = query->root, .settings = settings_};
        spec.start = resolve_start(*log_, *spec.root, settings_);
        if (kind == Simulated::EveryUpdate) {
            spec.settings.set("ksql.streams.cache.max.bytes.buffering", "0");
        }
        if (queries_.empty() && kind != Simulated::Join) {
            pull_ = planning.query(concat("SELECT n FROM ", sink, ";")).root;
        }
        queries_.push_back({.kind = kind, .spec = spec, .sink = sink});
    }
}

void Simulation::start() {
    engine_ = make_engine(*broker_, *state_, system_clock(), settings_, "node");
    for (const Watched& query : queries_) {
        engine_->prepare(query.spec);
        engine_->start(query.spec, false);
    }
}

void Simulation::stop(bool wipes_state) {
    engine_.reset();
    faults_.revive();
    for (const std::string& name :
         wipes_state ? rocks_->store_names() : std::vector<std::string>()) {
        rocks_->drop_store(name);
    }
}

void Simulation::set_paused(bool paused) {
    for (const Watched& query : queries_) {
        engine_->set_paused(query.spec.id, paused);
    }
}

void Simulation::feed() {
    const auto writer = log_->make_writer({});
    for (const std::string topic : {"orders", "payments"}) {
        for (int32_t partition = 0; partition < partitions; ++partition) {
            // These two go to different partitions.
            for (const char* shop : {"a", "d"}) {
                const Sale sale{shop, ++amounts_,
                                time_ + static_cast<int64_t>(random_() % round_ms)};
                const std::string value = concat(sale.shop, ",", sale.amount);
                const Record record{.value = value, .timestamp = sale.time};
                writer->write({topic, Partition{partition}}, {&record, 1});
                inputs_[topic].push_back(sale);
            }
        }
    }
    writer->commit(nullptr, {});
    time_ += round_ms;
}

void Simulation::settle() {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    while (true) {
        try {
            engine_->sync();
            if (!faults_.is_dead()) {
                return;
            }
        } catch (const Unavailable&) {
            if (std::chrono::steady_clock::now() > deadline) {
                throw;
            }
        }
        if (faults_.is_dead()) {
            stop(random_() % 4 == 0);
            start();
        }
    }
}

int64_t Simulation::pull_count() {
    Adder adder;
    engine_->pull(*pull_, settings_, adder);
    return adder.sum;
}

void Simulation::read_sink(Watched& query) {
    RangeReader reader(*log_);
    const auto visit = [&](std::span<const Record> records, Offset /*next*/) {
        for (const Record& record : records) {
            const Bytes key(record.key.value_or(""));
            ++query.record_counts[concat(key, "=", record.value.value_or(""))];
            if (record.value) {
                query.table[key] = *record.value;
            } else {
                query.table.erase(key);
            }
        }
        return true;
    };
    for (int32_t partition = 0; partition < partitions; ++partition) {
        const TopicPartition where{query.sink, Partition{partition}};
        const Offset end = log_->end_offsets({&where, 1}).at(where);
        reader.read({where, query.read_to[where], end}, visit);
        query.read_to[where] = end;
    }
}

std::map<Bytes, Bytes> Simulation::expected_table(Simulated kind) const {
    std::vector<Sale> sales = inputs_.at("orders");
    std::ranges::sort(sales, {}, [](const Sale& sale) { return std::tie(sale.shop, sale.time); });
    const auto is_apart = [&](const Sale& one, const Sale& next) {
        return one.shop != next.shop ||
               (kind == Simulated::Window && one.time / window_ms != next.time / window_ms) ||
               (kind == Simulated::Session && next.time - one.time > gap_ms);
    };
    std::map<Bytes, Bytes> table;
    size_t first = 0;
    int64_t sum = 0;
    for (size_t last = 0; last < sales.size(); ++last) {
        sum += sales[last].amount;
        if (last + 1 < sales.size() && !is_apart(sales[last], sales[last + 1])) {
            continue;
        }
        Bytes key = sales[last].shop;
        if (kind == Simulated::Window) {
            put_big_endian(key, sales[last].time / window_ms * window_ms);
        } else if (kind == Simulated::Session) {
            put_big_endian(key, sales[last].time);
            put_big_endian(key, sales[first].time);
        }
        table[key] = concat(last + 1 - first, ",", sum);
        first = last + 1;
        sum = 0;
    }
    return table;
}

std::map<Bytes, int> Simulation::expected_pairs() const {
    const std::vector<Sale>& orders = inputs_.at("orders");
    const std::vector<Sale>& payments = inputs_.at("payments");
    std::map<Bytes, int> pairs;
    size_t first = 0;
    for (const Sale& order : orders) {
        // Sales are in the order of time, to within a round.
        while (payments[first].time < order.time - within_ms - round_ms) {
            ++first;
        }
        for (size_t i = first;
             i < payments.size() && payments[i].time <= order.time + within_ms + round_ms; ++i) {
            if (payments[i].shop == order.shop &&
                std::abs(payments[i].time - order.time) <= within_ms) {
                ++pairs[concat(order.shop, "=", order.amount, ",", payments[i].amount)];
            }
        }
    }
    return pairs;
}

std::string Simulation::differences() {
    for (Watched& query : queries_) {
        read_sink(query);
        const auto repeated = std::ranges::find_if(
            query.record_counts, [](const auto& each) { return each.second > 1; });
        std::string difference = query.kind == Simulated::Join
                                     ? first_difference(query.record_counts, expected_pairs())
                                     : first_difference(query.table, expected_table(query.kind));
        if (repeated != query.record_counts.end()) {
            difference = "repeats " + testing::PrintToString(repeated->first);
        } else if (query.kind == Simulated::EveryUpdate &&
                   query.record_counts.size() != inputs_.at("orders").size()) {
            difference = "has not one update for each row";
        }
        if (!difference.empty()) {
            return concat(query.sink, ": ", difference);
        }
    }
    return "";
}

}  // namespace weir
