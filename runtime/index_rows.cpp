#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "core/value_codec.h"
#include "runtime/expression_list.h"
#include "runtime/joins.h"

namespace weir {
namespace {

/// Stores, by each row's identity, the key that it is filed under. See IndexedRow for its results.
class IndexRows final : public Operator {
public:
    IndexRows(const plan::Step& step, const plan::IndexRows& action, TaskContext& task,
              Operator& next)
        : table_(step.inputs.front().shape),
          key_(action.key, table_, task),
          store_(task.keyed_store(action.store, step.state_ttl)),
          renews_(step.state_ttl.has_value()),
          task_(task),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        results_.clear();
        for (const Change& change : changes) {
            if (change.key != nullptr) {
                file(change, arena);
            }
        }
        next_.push(results_, arena);
    }

    void flush(Arena& /*arena*/) override { results_ = std::vector<Change>(); }

private:
    void identify(const Change& change) {
        identity_.clear();
        put_key(identity_, {change.key, table_.key.size()});
        if (table_.window != plan::WindowKind::None) {
            const std::array bounds{Value::bigint(change.window_start),
                                    Value::bigint(change.window_end)};
            put_key(identity_,
                    {bounds.data(), table_.window == plan::WindowKind::Session ? 2U : 1U});
        }
    }

    void file(const Change& change, Arena& arena) {
        identify(change);
        // A row that is left out for its key counts as deleted.
        const Value* key =
            change.row != nullptr ? key_.evaluate(change.row, arena, &change) : nullptr;
        place_.clear();
        if (key != nullptr) {
            put_key(place_, {key, key_.size()});
        }
        if (!task_.has_room(identity_.size() + place_.size(), change, table_)) {
            return;
        }
        const std::optional<BytesView> old = store_.get(identity_);
        const bool stays = old && *old == place_;
        if (old && !stays) {
            ByteReader in(*old);
            send(change, read_key(in, key_.size(), arena), nullptr, arena);
        }
        if (key != nullptr) {
            send(change, key, change.row, arena);
            if (!stays || renews_) {
                store_.put(identity_, place_);
            }
        } else if (old) {
            store_.erase(identity_);
        }
    }

    void send(Change message, const Value* key, const Value* row, Arena& arena) {
        const size_t width = table_.row.size();
        auto* tagged = arena.make_array<Value>(width + 1);
        if (row != nullptr) {
            std::copy_n(row, width, tagged);
        }
        tag_.assign(1, row != nullptr ? '\1' : '\0').append(identity_);
        tagged[width] = Value::bytes(arena.copy(tag_));
        message.key = key_.size() == 1 && key->is_null() ? nullptr : key;
        message.row = tagged;
        message.previous = nullptr;
        message.window_start = 0;
        message.window_end = 0;
        results_.push_back(message);
    }

    const plan::Shape& table_;
    ExpressionList key_;
    StateStore& store_;
    /// Each change of a row puts off its expiry.
    bool renews_;
    TaskContext& task_;
    Operator& next_;
    std::vector<Change> results_;
    Bytes identity_;
    Bytes place_;
    Bytes tag_;
};

}  // namespace

std::unique_ptr<Operator> make_index_rows(const plan::Step& step, TaskContext& task,
                                          Operator& next) {
    return std::make_unique<IndexRows>(step, std::get<plan::IndexRows>(step.action), task, next);
}

}  // namespace weir
