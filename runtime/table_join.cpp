#include "runtime/join_sides.h"
#include "runtime/joins.h"
#include "runtime/table_rows.h"

namespace weir {
namespace {

class TableJoin final : public Join {
public:
    TableJoin(const plan::Step& step, const plan::TableJoin& action, TaskContext& task,
              Operator& next)
        : left_(task, task.store(action.store + "-left", StoreKind::Plain),
                step.inputs.front().shape),
          right_(task, task.store(action.store + "-right", StoreKind::Plain),
                 step.inputs.back().shape),
          rows_(step),
          kind_(action.kind),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        update(Side::Left, left_, right_, changes, arena);
    }

    void push_right(Changes changes, Arena& arena) override {
        update(Side::Right, right_, left_, changes, arena);
    }

private:
    void update(Side side, TableRows& own, TableRows& other, Changes changes, Arena& arena) {
        size_t kept = 0;
        for (Change& change : changes) {
            if (change.key == nullptr) {
                continue;
            }
            const Value* previous = own.get(change, arena).row;
            if (!own.put(change)) {
                continue;
            }
            const TableRows::Entry match = other.get(change, arena);
            change.row = result(side, change.row, match.row, arena);
            change.previous = result(side, previous, match.row, arena);
            change.timestamp = std::max(change.timestamp, match.timestamp);
            // As in ksqlDB, a tombstone that has a match goes on even if it deletes nothing.
            if (change.row != nullptr || change.previous != nullptr || match.row != nullptr) {
                changes[kept++] = change;
            }
        }
        next_.push(changes.first(kept), arena);
    }

    /// Null if these two rows, of which either may be missing, give no result.
    const Value* result(Side side, const Value* own, const Value* other, Arena& arena) const {
        const bool exists = own != nullptr
                                ? other != nullptr || is_preserved(kind_, side)
                                : other != nullptr && is_preserved(kind_, opposite(side));
        return exists ? rows_.make(side, own, other, arena) : nullptr;
    }

    TableRows left_;
    TableRows right_;
    JoinedRows rows_;
    plan::JoinKind kind_;
    Operator& next_;
};

}  // namespace

std::unique_ptr<Join> make_table_join(const plan::Step& step, TaskContext& task, Operator& next) {
    return std::make_unique<TableJoin>(step, std::get<plan::TableJoin>(step.action), task, next);
}

}  // namespace weir
