#include <functional>

#include "core/value_codec.h"
#include "runtime/indexed_row.h"
#include "runtime/join_condition.h"
#include "runtime/join_sides.h"
#include "runtime/joins.h"
#include "runtime/table_rows.h"

namespace weir {
namespace {

class LookupJoin final : public Join {
public:
    LookupJoin(const plan::Step& step, const plan::LookupJoin& action, TaskContext& task,
               Operator& next)
        : table_(task, task.keyed_store(action.store, step.state_ttl), step.inputs.back().shape),
          rows_(step),
          condition_(action.condition, step.shape, task),
          key_width_(step.shape.key.size()),
          pads_(is_preserved(action.kind, Side::Left)),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        size_t kept = 0;
        for (Change& change : changes) {
            if (change.row == nullptr) {
                continue;
            }
            const Value* row = matched(change, arena);
            if (row != nullptr || pads_) {
                change.row =
                    row != nullptr ? row : rows_.make(Side::Left, change.row, nullptr, arena);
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
    const Value* matched(const Change& change, Arena& arena) {
        const Value* match =
            is_matchable(change.key, key_width_) ? table_.get(change, arena).row : nullptr;
        if (match == nullptr) {
            return nullptr;
        }
        const Value* row = rows_.make(Side::Left, change.row, match, arena);
        return condition_.holds(row, arena, &change) ? row : nullptr;
    }

    TableRows table_;
    JoinedRows rows_;
    JoinCondition condition_;
    size_t key_width_;
    bool pads_;
    Operator& next_;
};

/// Stores the table's rows under the join key and their identity.
class IndexLookupJoin final : public Join {
public:
    IndexLookupJoin(const plan::Step& step, const plan::LookupJoin& action, TaskContext& task,
                    Operator& next)
        : table_(step.inputs.back().shape),
          width_(table_.row.size() - 1),
          store_(task.keyed_store(action.store, step.state_ttl)),
          rows_(step.inputs.front().shape.row.size(), width_, step.shape.row.size()),
          condition_(action.condition, step.shape, task),
          pads_(is_preserved(action.kind, Side::Left)),
          task_(task),
          out_(next) {}

    void push(Changes changes, Arena& /*arena*/) override {
        for (Change& change : changes) {
            if (change.row != nullptr && !(start_key(change) && probe(change)) && pads_) {
                change.row = rows_.make(Side::Left, change.row, nullptr, out_.arena());
                out_.add(change);
            }
        }
        out_.send();
    }

    void push_right(Changes changes, Arena& /*arena*/) override {
        for (const Change& change : changes) {
            if (!start_key(change)) {
                continue;
            }
            const IndexedRow changed = IndexedRow::read(change.row, width_);
            key_ += changed.identity;
            if (changed.row == nullptr) {
                store_.erase(key_);
                continue;
            }
            value_.clear();
            put_row(value_, {changed.row, width_});
            if (task_.has_room(key_.size() + value_.size(), change, table_)) {
                store_.put(key_, value_);
            }
        }
    }

private:
    /// False if the change's key can match nothing.
    bool start_key(const Change& change) {
        if (!is_matchable(change.key, table_.key.size())) {
            return false;
        }
        key_.clear();
        put_key(key_, {change.key, table_.key.size()});
        return true;
    }

    /// Emits the matches under `key_`. False if there are none.
    bool probe(const Change& change) {
        bool has_match = false;
        const auto visit = [&](BytesView /*key*/, BytesView value) {
            Arena& arena = out_.arena();
            ByteReader in(arena.copy(value));
            Change result = change;
            result.row = rows_.make(Side::Left, change.row, read_row(in, width_, arena), arena);
            if (condition_.holds(result.row, arena, &change)) {
                has_match = true;
                out_.add(result);
            } else {
                out_.skip();
            }
            return true;
        };
        store_.scan(key_, prefix_end(key_), std::cref(visit));
        return has_match;
    }

    const plan::Shape& table_;
    size_t width_;
    StateStore& store_;
    JoinedRows rows_;
    JoinCondition condition_;
    bool pads_;
    TaskContext& task_;
    FanOut out_;
    Bytes key_;
    Bytes value_;
};

}  // namespace

std::unique_ptr<Join> make_lookup_join(const plan::Step& step, TaskContext& task, Operator& next) {
    const auto& action = std::get<plan::LookupJoin>(step.action);
    if (action.is_indexed) {
        return std::make_unique<IndexLookupJoin>(step, action, task, next);
    }
    return std::make_unique<LookupJoin>(step, action, task, next);
}

}  // namespace weir
