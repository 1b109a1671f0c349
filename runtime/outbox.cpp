#include <algorithm>
#include <map>

#include "core/memory_budget.h"
#include "core/text.h"
#include "core/value_codec.h"
#include "formats/format.h"
#include "planner/window_grid.h"
#include "runtime/exchange_format.h"
#include "runtime/group_table.h"
#include "runtime/outputs.h"
#include "runtime/windows.h"

namespace weir {
namespace {

class CombiningOutbox final : public Outbox {
public:
    CombiningOutbox(const Stage& stage, const OutboxOptions& options, const Settings& settings,
                    const Clock& clock, Writer& writer)
        : shape_(stage.top->shape),
          action_(std::get<plan::Repartition>(stage.output->action)),
          options_(options),
          clock_(clock),
          writer_(writer),
          key_encoder_(make_encoder(action_.key)),
          records_(action_.partitions) {
        const plan::Aggregate* aggregate = stage.fed_aggregate();
        if (!stage.shares_outbox() || options.cache_bytes == 0 ||
            aggregate->window.kind == plan::WindowKind::Session ||
            std::get<plan::GroupBy>(stage.top->action).defers_windows || shape_.is_table) {
            return;
        }
        accumulators_.emplace(
            aggregate->calls, settings, [this](std::string_view cause, const Change& change) {
                task_->reject({.cause = cause, .change = change, .shape = shape_});
            });
        if (accumulators_->is_combinable()) {
            if (aggregate->window.kind != plan::WindowKind::None) {
                windows_.emplace(aggregate->window);
            }
            corrects_ = aggregate->emit_on_watermark;
            // A window gets its slices in the order of their first rows, not in that of all rows.
            takes_slices_ =
                can_be_sliced(aggregate->window) && !corrects_ && accumulators_->is_commutative();
            keys_.emplace(shape_, windows_.has_value(), takes_slices_);
            combiner_.emplace(*accumulators_);
        }
    }

    void select(Partition sender, TaskContext& task) override {
        sender_ = number(sender);
        task_ = &task;
    }

    void report(Partition sender, const LaneMark& mark) override { marks_[number(sender)] = mark; }
    bool takes_slices() const override { return takes_slices_; }

    void push(Changes changes, Arena& /*arena*/) override {
        if (!combiner_) {
            for (Change& change : changes) {
                change.lane = sender_;
                route(change);
            }
            return;
        }
        const std::span keys = keys_->of(changes);
        combiner_->prefetch(keys);
        for (size_t i = 0; i < changes.size(); ++i) {
            if (!is_correction(changes[i])) {
                combiner_->apply(combiner_->find(keys[i]), changes[i]);
            }
        }
        if (corrects_ && std::ranges::any_of(changes, [this](const Change& change) {
                return is_correction(change);
            })) {
            route_corrections(changes);
        } else if (combiner_->exceeds(options_.cache_bytes)) {
            drain();
            if (windows_) {
                // So that windows close while they are still in the aggregate's cache.
                send_marks();
            }
        }
    }

    void flush(Arena& /*arena*/) override {
        if (combiner_) {
            drain();
            combiner_->shrink();
            keys_->shrink();
        }
        send_marks();
    }

private:
    void send_marks() {
        for (size_t partition = 0; partition < records_.size(); ++partition) {
            for (const auto& [lane, mark] : marks_) {
                exchange::put_mark(record_for(partition), lane, mark);
            }
        }
        send_all();
        marks_.clear();
    }

    bool is_correction(const Change& change) const {
        return corrects_ && change.window_end <= change.lane_time;
    }

    /// Each correction is a result of its own. It tells its lane's time, so it goes behind the rows
    /// that this time would make late.
    void route_corrections(Changes changes) {
        drain();
        for (Change& change : changes) {
            if (is_correction(change)) {
                change.lane = sender_;
                route(change);
            }
        }
    }

    void drain() {
        Arena arena;
        Bytes saved;
        for (Group* group : combiner_->groups()) {
            arena.reset();
            saved.clear();
            accumulators_->save(group->states(), saved);
            const Value partial = Value::bytes(saved);
            ByteReader key(group->key);
            Change change{.key = read_key(key, shape_.key.size(), arena),
                          .row = &partial,
                          .timestamp = group->timestamp,
                          .combined = group->rows};
            if (windows_) {
                change.window_start = key.ordered();
                change.window_end =
                    takes_slices_ ? key.ordered() : windows_->end_of(change.window_start);
            }
            route(change);
        }
        combiner_->clear();
    }

    void route(const Change& change) {
        // A record may have this much in it when the largest row is added.
        const size_t record_bytes = std::min(size_t{32} * 1024, task_->most_row_bytes() / 32);
        size_t partition = sender_ % action_.partitions;
        try {
            key_.clear();
            if (change.key != nullptr) {
                // A group of NULLs has no bytes, and must meet in one place too.
                key_encoder_->encode({change.key, action_.key.columns.size()}, key_);
                partition = number(partition_for(key_, action_.partitions));
            }
        } catch (const DataError& error) {
            task_->reject({Fault::KeyEncoding, concat("repartitioning: ", error.what()), change,
                           shape_, options_.topic});
            return;
        }
        Bytes& record = record_for(partition);
        unsent_bytes_ -= record.size();
        const size_t start = record.size();
        exchange::put_change(record, change, shape_, options_.on_error);
        if (record.size() - start > task_->most_row_bytes()) [[unlikely]] {
            // It may fit with only the place of its source record.
            record.resize(start);
            exchange::put_change(record, change, shape_, plan::OnError::Fail);
            // Rows that came combined cannot be set aside as one, so their write fails the query.
            if (change.combined <= 1 && !task_->has_room(record.size() - start, change, shape_)) {
                record.resize(start);
            }
        }
        if (record.size() >= record_bytes) {
            send(partition);
        }
        unsent_bytes_ += record.size();
        claim_.set(unsent_bytes_);
        if (claim_.is_too_large()) {
            send_all();
        }
    }

    void send_all() {
        for (size_t partition = 0; partition < records_.size(); ++partition) {
            send(partition);
            records_[partition].shrink_to_fit();
        }
        unsent_bytes_ = 0;
        claim_.set(0);
    }

    Bytes& record_for(size_t partition) {
        if (records_[partition].empty()) {
            exchange::start_record(records_[partition], takes_slices_);
            unsent_bytes_ += records_[partition].size();
        }
        return records_[partition];
    }

    void send(size_t partition) {
        if (!records_[partition].empty()) {
            const Bytes key = exchange::record_key(sender_);
            // The broker's retention must not go by event time, which travels inside.
            const Record record{
                .key = key, .value = records_[partition], .timestamp = clock_.now()};
            writer_.write({options_.topic, Partition{static_cast<int32_t>(partition)}},
                          {&record, 1});
            records_[partition].clear();
        }
    }

    const plan::Shape& shape_;
    const plan::Repartition& action_;
    OutboxOptions options_;
    const Clock& clock_;
    Writer& writer_;
    TaskContext* task_ = nullptr;
    std::unique_ptr<Encoder> key_encoder_;
    std::optional<Accumulators> accumulators_;
    std::optional<GroupKeys> keys_;
    std::optional<GroupTable> combiner_;
    std::optional<WindowGrid> windows_;
    bool corrects_ = false;
    bool takes_slices_ = false;
    int32_t sender_ = 0;
    /// The record that is being filled for each partition.
    std::vector<Bytes> records_;
    size_t unsent_bytes_ = 0;
    MemoryClaim claim_{MemoryUse::Caches};
    std::map<int32_t, LaneMark> marks_;
    Bytes key_;
};

}  // namespace

std::unique_ptr<Outbox> make_outbox(const Stage& stage, const OutboxOptions& options,
                                    const Settings& settings, const Clock& clock, Writer& writer) {
    return std::make_unique<CombiningOutbox>(stage, options, settings, clock, writer);
}

}  // namespace weir
