#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "runtime/engine.h"
#include "tests/unit/runtime/faults.h"

namespace weir {

enum class Simulated : uint8_t { Count, EveryUpdate, Window, Session, Join };

/// An engine on the embedded log and on RocksDB, either of which fails when it is told to, with
/// seeded input and a model of what its queries must give.
class Simulation {
public:
    struct Options {
        std::vector<Simulated> queries;
        unsigned seed = 1;
        int workers = 1;
        CommitOrder order = CommitOrder::Atomic;
    };

    explicit Simulation(const Options& options);
    ~Simulation();
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;

    Faults& faults() { return faults_; }

    /// Writes a row for each shop to each input partition.
    void feed();
    void set_paused(bool paused);
    void stop(bool wipes_state);
    void start();
    /// Returns when all input is committed. It starts the engine again if that has died.
    void settle();
    /// How the sinks differ from the model, or empty.
    std::string differences();
    /// The orders that a pull query finds counted in the first query's table.
    int64_t pull_count();

private:
    struct Sale {
        std::string shop;
        int64_t amount = 0;
        int64_t time = 0;
    };

    /// A query, and what its sink has held so far.
    struct Watched {
        Simulated kind{};
        QuerySpec spec;
        std::string sink;
        Offsets read_to;
        std::map<Bytes, Bytes> table;
        std::map<Bytes, int> record_counts;
    };

    void plan(const std::vector<Simulated>& queries);
    void read_sink(Watched& query);
    std::map<Bytes, Bytes> expected_table(Simulated kind) const;
    std::map<Bytes, int> expected_pairs() const;

    std::string folder_;
    std::mt19937 random_;
    Settings settings_;
    std::unique_ptr<Broker> log_;
    std::unique_ptr<StateDatabase> rocks_;
    Faults faults_;
    std::unique_ptr<Broker> broker_;
    std::unique_ptr<StateDatabase> state_;
    std::unique_ptr<Engine> engine_;
    std::vector<Watched> queries_;
    std::shared_ptr<const plan::Step> pull_;
    int64_t time_ = 1'000'000;
    int64_t amounts_ = 0;
    /// By topic.
    std::map<std::string, std::vector<Sale>> inputs_;
};

}  // namespace weir
