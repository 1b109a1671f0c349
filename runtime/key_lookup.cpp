#include "runtime/key_lookup.h"

#include <utility>

#include "core/value_codec.h"
#include "runtime/local_table.h"

namespace weir {
namespace {

class LocalKeyLookup final : public KeyLookup {
public:
    LocalKeyLookup(Board& board, std::string query_id, std::vector<plan::Origin> columns)
        : board_(board), query_id_(std::move(query_id)), columns_(std::move(columns)) {}

    Outcome find(Row key, Row& row) override {
        if (!follow_query()) {
            return Outcome::Unknown;
        }
        key_.clear();
        put_key(key_, key);
        row_ = {};
        try {
            const Partition usual = table_->usual.of(key_);
            Outcome outcome = search({&usual, 1});
            if (outcome == Outcome::NoRow && table_->partitions.size() > 1) {
                others_ = table_->partitions;
                std::erase(others_, usual);
                outcome = search(others_);
            }
            row = row_;
            return outcome == Outcome::Found && row_.empty() ? Outcome::NoRow : outcome;
        } catch (const NotInMemory&) {
            return Outcome::Unknown;
        }
    }

private:
    struct Table {
        Table(std::shared_ptr<QueryRun> current, std::span<const plan::Origin> columns,
              RowsVisitor visit)
            : run(std::move(current)),
              place(place_of(run->query, false)),
              partitions(all_partitions(run->query, place.stage)),
              usual(run->query, place),
              scan(run->query, columns, std::move(visit)) {}

        std::shared_ptr<QueryRun> run;
        TablePlace place;
        std::vector<Partition> partitions;
        UsualPartition usual;
        TableScan scan;
    };

    /// The query may have been replaced or ended since the last lookup.
    bool follow_query() {
        std::unique_lock lock(board_.mutex);
        const auto found = board_.queries.find(query_id_);
        if (found == board_.queries.end()) {
            return false;
        }
        if (!table_ || table_->run != found->second) {
            std::shared_ptr<QueryRun> run = found->second;
            lock.unlock();
            table_ = std::make_unique<Table>(std::move(run), columns_,
                                             [this](Changes rows, Arena&) { return keep(rows); });
        }
        return true;
    }

    /// Found, if one of the partitions stores the key.
    Outcome search(std::span<const Partition> partitions) {
        std::unique_lock lock(board_.mutex);
        const std::optional<TableView> view =
            view_table(board_, *table_->run, table_->place.stage, partitions);
        lock.unlock();
        if (!view) {
            return Outcome::Unknown;
        }
        view->snapshot->keep_to_memory();
        for (size_t i = 0; i < partitions.size(); ++i) {
            table_->scan.read(*view->snapshot, view->now, partitions[i], *view->checkpoints[i],
                              no_bounds_, key_);
            if (table_->scan.has_found()) {
                return Outcome::Found;
            }
        }
        return Outcome::NoRow;
    }

    bool keep(Changes rows) {
        for (const Change& change : rows) {
            arena_.reset();
            row_ = Value::structure({change.row, columns_.size()}).copy_to(arena_).items();
        }
        return true;
    }

    Board& board_;
    std::string query_id_;
    std::vector<plan::Origin> columns_;
    KeyBounds no_bounds_;
    std::unique_ptr<Table> table_;
    std::vector<Partition> others_;
    Bytes key_;
    Arena arena_;
    Row row_;
};

}  // namespace

std::unique_ptr<KeyLookup> make_key_lookup(Board& board, std::string query_id,
                                           std::vector<plan::Origin> columns) {
    return std::make_unique<LocalKeyLookup>(board, std::move(query_id), std::move(columns));
}

}  // namespace weir
