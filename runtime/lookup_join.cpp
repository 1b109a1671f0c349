#include "runtime/join_sides.h"
#include "runtime/joins.h"
#include "runtime/table_rows.h"

namespace weir {
namespace {

class LookupJoin final : public Join {
public:
    LookupJoin(const plan::Step& step, const plan::LookupJoin& action, TaskContext& task,
               Operator& next)
        : table_(task, task.store(action.store, StoreKind::Plain), step.inputs.back().shape),
          rows_(step),
          pads_(is_preserved(action.kind, Side::Left)),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        size_t kept = 0;
        for (Change& change : changes) {
            if (change.row == nullptr) {
                continue;
            }
            const Value* match = change.key == nullptr ? nullptr : table_.get(change, arena).row;
            if (match != nullptr || pads_) {
                change.row = rows_.make(Side::Left, change.row, match, arena);
                changes[kept++] = change;
            }
        }
        next_.push(changes.first(kept), arena);
    }

    void push_right(Changes changes, Arena& /*arena*/) override {
        for (const Change& change : changes) {
            if (change.key != nullptr) {
                table_.put(change);
            }
        }
    }

private:
    TableRows table_;
    JoinedRows rows_;
    bool pads_;
    Operator& next_;
};

}  // namespace

std::unique_ptr<Join> make_lookup_join(const plan::Step& step, TaskContext& task, Operator& next) {
    return std::make_unique<LookupJoin>(step, std::get<plan::LookupJoin>(step.action), task, next);
}

}  // namespace weir
