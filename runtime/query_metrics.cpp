#include "runtime/query_metrics.h"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/upkeep.h"
#include "state/state_database.h"

namespace weir {
namespace {

/// Topic by topic, so that one that was deleted hides only its own lag.
Offsets ask_for_ends(Broker& broker, const Offsets& positions) {
    std::map<std::string, std::vector<TopicPartition>> topics;
    for (const auto& [where, position] : positions) {
        topics[where.topic].push_back(where);
    }
    Offsets ends;
    for (const auto& [topic, partitions] : topics) {
        try {
            ends.merge(broker.end_offsets(partitions));
        } catch (const Unavailable&) {
            break;
        } catch (const Error&) {
            continue;
        }
    }
    return ends;
}

void write_lag(MetricsPage& page, const std::string& id, const Offsets& positions,
               const Offsets& ends) {
    std::map<std::string, int64_t> lags;
    for (const auto& [where, position] : positions) {
        if (const auto end = ends.find(where); end != ends.end()) {
            lags[where.topic] += std::max<int64_t>(number(end->second) - number(position), 0);
        }
    }
    for (const auto& [topic, lag] : lags) {
        page.gauge({"weir_query_lag_records", "Offsets from the committed positions to the ends."},
                   {{"query", id}, {"topic", topic}}, static_cast<double>(lag));
    }
}

}  // namespace

void QueryMetrics::write(MetricsPage& page) {
    struct Seen {
        std::shared_ptr<QueryRun> run;
        Offsets positions;
        bool has_failed = false;
    };
    std::vector<Seen> queries;
    Offsets all;
    {
        const std::scoped_lock lock(board_.mutex);
        queries.reserve(board_.queries.size());
        for (const auto& [id, run] : board_.queries) {
            const bool has_failed = !run->error.empty() || !board_.describe_halts(*run).empty();
            queries.push_back({run, source_positions(*run), has_failed});
            all.insert(queries.back().positions.begin(), queries.back().positions.end());
        }
    }
    const Offsets ends = find_ends(all);
    for (const auto& [run, positions, has_failed] : queries) {
        const std::string& id = run->query.spec().id;
        const MetricsPage::Labels query = {{"query", id}};
        run->counters.write(page);
        write_lag(page, id, positions, ends);
        page.gauge(
            {"weir_query_error", "1 while the query has failed, or has stopped at a record."},
            query, has_failed ? 1 : 0);
        page.gauge({"weir_query_paused", "1 while the query is paused."}, query,
                   run->is_paused ? 1 : 0);
        page.gauge({"weir_query_state_bytes", "An estimate of the committed local state."}, query,
                   static_cast<double>(board_.database.size_of(run->query.local_prefix())));
    }
    page.counter({"weir_processing_log_dropped_total", "Entries that the processing log lacks."},
                 {}, static_cast<double>(board_.processing_log.dropped()));
}

Offsets QueryMetrics::find_ends(const Offsets& positions) {
    const auto deadline = SteadyClock::now() + std::chrono::seconds(3);
    const std::scoped_lock lock(mutex_);
    const auto is_answered = [&] {
        return asking_.wait_until(deadline) == std::future_status::ready;
    };
    if (positions.empty() || (asking_.valid() && !is_answered())) {
        return {};
    }
    asking_ = std::async(std::launch::async, ask_for_ends, std::ref(board_.broker), positions);
    return is_answered() ? asking_.get() : Offsets();
}

}  // namespace weir
