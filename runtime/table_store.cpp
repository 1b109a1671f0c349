#include "runtime/operators.h"
#include "runtime/table_rows.h"

namespace weir {
namespace {

class StoreTable final : public Operator {
public:
    StoreTable(const plan::Step& step, TaskContext& task, Operator& next, bool needs_previous)
        : rows_(task,
                task.keyed_store(std::get<plan::StoreTable>(step.action).store, step.state_ttl),
                step.shape),
          next_(next),
          needs_previous_(needs_previous) {}

    void push(Changes changes, Arena& arena) override {
        size_t kept = 0;
        for (Change& change : changes) {
            if (change.key != nullptr) {
                change.previous = needs_previous_ ? rows_.get(change, arena).row : nullptr;
                if (rows_.put(change)) {
                    changes[kept++] = change;
                }
            }
        }
        next_.push(changes.first(kept), arena);
    }

private:
    TableRows rows_;
    Operator& next_;
    bool needs_previous_;
};

}  // namespace

std::unique_ptr<Operator> make_store_table(const plan::Step& step, TaskContext& task,
                                           Operator& next, bool needs_previous) {
    return std::make_unique<StoreTable>(step, task, next, needs_previous);
}

}  // namespace weir
