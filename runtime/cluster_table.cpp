#include "runtime/cluster_table.h"

#include <algorithm>
#include <map>
#include <thread>
#include <utility>

#include "core/text.h"
#include "runtime/remote_table.h"
#include "runtime/settings.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<QueryRun> find_run(const Board& board, const std::string& id) {
    const auto found = board.queries.find(id);
    if (found == board.queries.end()) {
        throw Unavailable(concat("query ", id, ", which keeps the table, is not running"));
    }
    return found->second;
}

/// One pull query's reading of a table that is not all here, or not all ready.
class ScatteredRead {
public:
    ScatteredRead(Board& board, std::shared_ptr<QueryRun> run, TableRequest request,
                  const Settings& settings, const RowsVisitor& visit)
        : board_(board),
          run_(std::move(run)),
          request_(std::move(request)),
          patience_(settings.number(setting::pull_wait)),
          visit_(visit) {}

    void read() {
        const std::vector<Partition> all = std::move(request_.partitions);
        if (request_.bounds.keys) {
            look_up(*std::exchange(request_.bounds.keys, std::nullopt), all);
            return;
        }
        // A client is better refused before the first row than after it.
        request_.bounds.keys.emplace();
        for_each_owner(all, [&] { return fetch().has_value(); });
        request_.bounds.keys.reset();
        for (const Partition partition : all) {
            if (!for_each_owner({partition}, [&] { return fetch().has_value(); })) {
                return;
            }
        }
    }

private:
    void look_up(std::vector<Bytes> keys, const std::vector<Partition>& all) {
        std::map<Partition, std::vector<Bytes>> by_partition;
        UsualPartition placement(run_->query, request_.place);
        for (Bytes& key : keys) {
            by_partition[placement.of(key)].push_back(std::move(key));
        }
        std::vector<Partition> usual;
        usual.reserve(by_partition.size());
        for (const auto& [partition, own] : by_partition) {
            usual.push_back(partition);
        }
        std::vector<Bytes> strays;
        const bool goes_on = for_each_owner(usual, [&] {
            std::vector<Bytes>& asked = request_.bounds.keys.emplace();
            for (const Partition partition : request_.partitions) {
                std::ranges::copy(by_partition.at(partition), std::back_inserter(asked));
            }
            const MissingKeys missing = fetch();
            std::ranges::copy(missing.value_or(std::vector<Bytes>()), std::back_inserter(strays));
            return missing.has_value();
        });
        if (goes_on && !strays.empty()) {
            request_.bounds.keys = std::move(strays);
            for_each_owner(all, [&] {
                request_.bounds.keys = fetch();
                return request_.bounds.keys && !request_.bounds.keys->empty();
            });
        }
    }

    /// Calls `step` with the request set to one owner's share of the partitions, until it returns
    /// false. A step that fails before its first row is tried again, with the owners of then.
    bool for_each_owner(std::vector<Partition> left, const std::function<bool()>& step) {
        while (!left.empty()) {
            choose_owner(left);
            has_rows_ = false;
            try {
                if (!step()) {
                    return false;
                }
            } catch (const Unavailable& error) {
                pause_or_give_up(error.what());
                continue;
            }
            std::erase_if(left, [&](Partition partition) {
                return std::ranges::count(request_.partitions, partition) != 0;
            });
        }
        return true;
    }

    void choose_owner(const std::vector<Partition>& partitions) {
        const std::scoped_lock lock(board_.mutex);
        if (auto latest = find_run(board_, run_->query.spec().id);
            latest->query.spec().incarnation == run_->query.spec().incarnation) {
            request_.place = place_of(latest->query, request_.place.process != nullptr);
            run_ = std::move(latest);
        }
        owner_ = owner_of(partitions.front());
        url_ = board_.url_of(owner_);
        request_.partitions.clear();
        std::ranges::copy_if(partitions, std::back_inserter(request_.partitions),
                             [&](Partition partition) { return owner_of(partition) == owner_; });
    }

    /// The caller has the board's mutex.
    const std::string& owner_of(Partition partition) const {
        return board_.owner_of(run_->query, {request_.place.stage, partition});
    }

    MissingKeys fetch() {
        asked_at_ = SteadyClock::now();
        const RowsVisitor visit = [&](Changes rows, Arena& arena) {
            has_rows_ = true;
            return visit_(rows, arena);
        };
        if (owner_ != board_.node) {
            return read_remote_table(*board_.peers, url_, run_->query, request_, visit,
                                     [&] { return is_moot(); });
        }
        std::unique_lock lock(board_.mutex);
        const std::optional<TableView> view =
            view_table(board_, *run_, request_.place.stage, request_.partitions);
        if (!view) {
            throw Unavailable(
                explain_unreadable(board_, *run_, request_.place.stage, request_.partitions));
        }
        lock.unlock();
        return read_table(run_->query, *view, request_, visit);
    }

    /// A server that has frozen keeps its connections, so only the group or the clock tells.
    bool is_moot() const {
        if (has_rows_) {
            return false;
        }
        const std::scoped_lock lock(board_.mutex);
        return SteadyClock::now() - asked_at_ > std::max<Duration>(patience_ - waited_, 2s) ||
               (board_.assignment && owner_of(request_.partitions.front()) != owner_);
    }

    void pause_or_give_up(std::string_view cause) {
        const std::string table = concat("the table of query ", run_->query.spec().id);
        if (has_rows_) {
            throw Unavailable(concat(table, " was read only in part: ", cause));
        }
        if (waited_ + (SteadyClock::now() - asked_at_) >= patience_) {
            throw Unavailable(concat(table, " cannot be read yet: ", cause));
        }
        std::this_thread::sleep_for(owner_ == board_.node ? 5ms : 20ms);
        waited_ += SteadyClock::now() - asked_at_;
    }

    using Duration = SteadyClock::duration;

    Board& board_;
    std::shared_ptr<QueryRun> run_;
    TableRequest request_;
    std::chrono::milliseconds patience_;
    const RowsVisitor& visit_;
    Duration waited_{};

    // Of the step in hand.
    std::string owner_;
    std::string url_;
    SteadyClock::time_point asked_at_;
    bool has_rows_ = false;
};

}  // namespace

void read_cluster_table(Board& board, const plan::ReadState& read, KeyBounds bounds,
                        const Settings& settings, const RowsVisitor& visit) {
    std::unique_lock lock(board.mutex);
    std::shared_ptr<QueryRun> run = find_run(board, read.query_id);
    const TablePlace place = place_of(run->query, read.of_processor);
    TableRequest request{place, read.columns, std::move(bounds),
                         all_partitions(run->query, place.stage)};
    const std::optional<TableView> whole = view_table(board, *run, place.stage, request.partitions);
    lock.unlock();
    if (whole) {
        read_table(run->query, *whole, request, visit);
    } else {
        ScatteredRead(board, std::move(run), std::move(request), settings, visit).read();
    }
}

}  // namespace weir
