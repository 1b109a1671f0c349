#include "runtime/persistent_task.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace weir {
namespace {

std::string watermark_note(const plan::Step& input) {
    return "input/" + name_of(input);
}

}  // namespace

PersistentTask::PersistentTask(std::unique_ptr<RestoredTask> restored, Board& board, Feeds& feeds,
                               Writer& writer, std::shared_ptr<QueryWriter> results,
                               std::shared_ptr<Outbox> outbox)
    : RestoredTaskOwner{std::move(restored)},
      Task(restored_->lease->run().query.spec(), board, restored_->lease->run().counters, 1),
      board_(board),
      query_(run().query),
      id_(restored_->lease->id()),
      slot_{board.slot_topic, board.slot_of(query_, id_)},
      writer_(writer),
      results_(std::move(results)),
      outbox_(outbox.get()),
      pacer_(run().pacers.contains(id_.stage) ? &run().pacers.at(id_.stage) : nullptr) {
    const Stage& stage = query_.stages()[id_.stage];
    most_row_bytes_ = restored_->limits.internal_bytes;
    if (const plan::ErrorPolicy policy = query_.error_policy();
        policy.action == plan::OnError::Fail) {
        is_halted_ = halt_search_.emplace(board, run(), id_, inputs_, *results_).has_arrived();
    } else if (policy.action == plan::OnError::DeadLetter) {
        dead_letters_.emplace(query_.spec().id, policy.dead_letter_topic, restored_->limits,
                              *results_, id_.partition);
    }
    if (outbox) {
        output_ = std::move(outbox);
    } else if (stage.output != nullptr) {
        output_ =
            make_topic_sink(*stage.output, *this, *results_, id_.partition, restored_->limits.sink);
    } else {
        output_ = std::make_shared<Discard>();
    }
    for (const plan::Step* input : stage.inputs) {
        if (number(id_.partition) < partitions_of(*input)) {
            add_input(*input, feeds);
        }
    }
    if (rolls_up_topic(stage)) {
        writer_watch_.emplace(
            board, TopicPartition{query_.topic_of(*stage.inputs.front()), id_.partition});
    }
    wire(stage, *output_, query_.cache_shares(board.workers).aggregate);
    publish();
}

PersistentTask::~PersistentTask() {
    pipeline_.reset();
}

void PersistentTask::add_input(const plan::Step& step, Feeds& feeds) {
    const TopicPartition where{query_.topic_of(step), id_.partition};
    const Offsets& start = query_.spec().start;
    auto& positions = restored_->checkpoint.positions;
    positions.try_emplace(name_of(step),
                          Position{start.contains(where) ? start.at(where) : Offset{}});
    const auto range = [&](const std::string& name) {
        const auto position = positions.try_emplace(name, positions.at(name_of(step))).first;
        positions_.push_back(&position->second);
        return InputRange{where, position->second};
    };

    const auto writer = std::ranges::find(query_.stages(), &step, &Stage::output);
    if (writer == query_.stages().end()) {
        inputs_.add(
            step,
            make_topic_input(*query_.spec().root, step, *this, feeds, range(name_of(step)), 0), 0);
        return;
    }
    Upstream upstream{.watermark = std::make_shared<Watermark>(
                          writer->partitions, note(watermark_note(step)), settings(), clock()),
                      .restarted_at = run().restarted_at,
                      .may_be_remote = board_.is_shared};
    // The results of an OVER depend on the order of its rows, which must not be left to chance.
    const bool feeds_over = std::holds_alternative<plan::RunningOver>(writer->reader->action);
    if ((query_.stages()[id_.stage].inputs.size() == 1 && !feeds_over) || writer->shares_outbox()) {
        inputs_.add(step, make_exchange_input(step, feeds, range(name_of(step)), upstream), 0);
        return;
    }
    if (feeds_over) {
        inputs_.keep_order();
    }
    // Only each lane by itself is in time order, so a join merges them like any other inputs.
    for (int32_t lane = 0; lane < writer->partitions; ++lane) {
        upstream.lane = lane;
        const InputRange own = range(concat(name_of(step), "/", lane));
        inputs_.add(step, make_exchange_input(step, feeds, own, upstream), 0);
        inputs_.sources().back().goes_by_lane_time = feeds_over;
    }
}

StateStore& PersistentTask::store(const std::string& name, StoreKind /*kind*/) {
    return restored_->stores.at(name).store();
}

std::unique_ptr<Operator> PersistentTask::open_late_topic(const plan::Topic& topic,
                                                          const plan::Shape& shape) {
    return make_late_sink(topic, shape, *this, *results_, id_.partition,
                          restored_->limits.late.at(topic.name));
}

DirtyBytes PersistentTask::dirty_bytes() {
    DirtyBytes bytes{.all = results_->held_bytes()};
    for (auto& [name, store] : restored_->stores) {
        bytes.all += store.store().dirty_bytes();
        bytes.rewritten += store.store().rewritten_bytes();
    }
    return bytes;
}

void PersistentTask::reject(const BadRow& bad) {
    if (dead_letters_) {
        dead_letters_->add(bad);
        mark_dirty();
    } else if (halt_search_) {
        halt_search_->reject(bad);
    } else {
        Task::reject(bad);
    }
}

bool PersistentTask::pump(Arena& arena) {
    if (!halt_search_ || !halt_search_->is_under_way()) {
        const bool moved = inputs_.pump(arena, turn());
        send_dead_letters();
        return moved;
    }
    const bool moved = halt_search_->pump(*pipeline_, arena);
    is_halted_ = halt_search_->has_arrived();
    return moved;
}

void PersistentTask::send_dead_letters() {
    if (dead_letters_) {
        for (const BadRecord& letter : dead_letters_->send(clock().now())) {
            ++counters().dead_letters;
            report(letter);
        }
    }
}

bool PersistentTask::advance(Arena& arena) {
    if (is_flushing_) {
        if (try_flush(arena)) {
            is_flushing_ = false;
            results_->end_slow_flush();
        }
        return true;
    }
    if (owes_commit()) {
        return false;
    }
    is_flushed_ = false;
    if (is_halted_) {
        if (const BadRecord* bad =
                halt_search_ && !is_dirty() ? halt_search_->announce() : nullptr) {
            report(*bad);
            report_recovery();
        }
        return false;
    }
    if (run().is_paused) {
        return false;
    }
    if (outbox_ != nullptr) {
        outbox_->select(id_.partition, *this);
        if (const int64_t restarts = run().restarts;
            std::exchange(restarts_, restarts) != restarts) {
            mark_dirty();
        }
    }
    review_upstream();
    if (writer_watch_) {
        inputs_.set_writer_time(writer_watch_->review(*inputs_.sources().front().input));
    }
    const bool worked = pacer_ != nullptr ? step_in_pace(arena) : step(arena);
    if (!is_dirty() && !has_work() && !is_settled_) {
        publish();
    }
    if (!is_dirty() && !is_behind()) {
        report_recovery();
    }
    is_resting_ = !worked && !is_dirty() && !is_behind() && !is_held_back_;
    if (is_resting_) {
        inputs_.release();
    }
    return worked;
}

bool PersistentTask::has_news() {
    return !run().is_paused &&
           ((outbox_ != nullptr && restarts_ != run().restarts) || inputs_.has_news());
}

void PersistentTask::review_upstream() {
    const auto now = SteadyClock::now();
    // On a server that is alone, upstream tasks speak up by themselves after `note_restart`.
    if (inputs_.review_upstream(now) && board_.is_shared && now >= may_ask_at_) {
        may_ask_at_ = now + std::chrono::milliseconds(500);
        run().wants_marks = true;
        board_.roster_bell.ring();
    }
}

bool PersistentTask::step_in_pace(Arena& arena) {
    const auto now = SteadyClock::now();
    is_held_back_ = pacer_->is_ahead(id_.partition, now);
    const bool worked = !is_held_back_ && step(arena);
    if (worked) {
        const LaneMark& mark = pipeline_->watermark().lanes().front();
        pacer_->moved(id_.partition, {mark.time, is_behind(), now, outbox_});
        if (is_behind() && !has_work()) {
            outbox_->report(id_.partition, mark);
        }
    }
    return worked;
}

void PersistentTask::flush(Arena& arena) {
    // Where one task is slow, the commit must not wait for a turn of each of the others.
    if (!is_flushing_ && (sits_out() ? !is_flushed_ : !try_flush(arena))) {
        is_flushing_ = true;
        results_->begin_slow_flush();
    }
}

bool PersistentTask::try_flush(Arena& arena) {
    if (outbox_ != nullptr) {
        outbox_->select(id_.partition, *this);
    }
    is_flushed_ = flush_operators(arena);
    if (is_flushed_ && outbox_ != nullptr) {
        outbox_->report(id_.partition, pipeline_->watermark().lanes().front());
    }
    return is_flushed_;
}

void PersistentTask::write_output(Arena& arena) {
    if (outbox_ != nullptr) {
        outbox_->select(id_.partition, *this);
    }
    output_->flush(arena);
    send_dead_letters();
    changed_stores_.clear();
    for (auto& [name, store] : restored_->stores) {
        if (store.log_changes(*results_) || store.store().is_ahead_of_snapshots()) {
            changed_stores_.push_back(&store);
        }
    }
}

void PersistentTask::write_checkpoint() {
    Checkpoint& checkpoint = restored_->checkpoint;
    const plan::Step* last_step = nullptr;
    for (size_t i = 0; i < positions_.size(); ++i) {
        const InputMerge::Source& source = inputs_.sources()[i];
        const Position position = source.input->position();
        has_moved_ = std::exchange(*positions_[i], position) != position || has_moved_;
        // An input that is read lane by lane has come as far as its slowest.
        Position& whole = checkpoint.positions.at(name_of(*source.step));
        const bool is_first = std::exchange(last_step, source.step) != source.step;
        whole = is_first || position.offset < whole.offset ? position : whole;
        if (const Watermark* watermark = source.input->watermark(); watermark && is_first) {
            note(watermark_note(*source.step)) = watermark->save();
        }
    }
    const std::string key = query_.task_key(id_);
    const Bytes value = checkpoint.save();
    const Record record{.key = key, .value = value, .timestamp = clock().now()};
    writer_.write(slot_, {&record, 1});
}

bool PersistentTask::lets_state_wait() {
    constexpr std::chrono::seconds longest_wait(10);
    const int64_t calls = run().calls_to_store;
    const bool is_called = std::exchange(calls_to_store_, calls) != calls;
    // In an old snapshot, rows would seem to have expired that have been written again since.
    return !is_called && !has_expiring_stores() && !is_caught_up() &&
           SteadyClock::now() - readable_at_ < longest_wait;
}

void PersistentTask::collect(const Offsets& written, std::vector<StoreCommit>& commits) {
    const bool may_wait = lets_state_wait();
    for (LoggedStore* store : changed_stores_) {
        commits.emplace_back(store->commit(written)).may_wait = may_wait;
    }
    if (outbox_ == nullptr && writes_out_of_order(query_)) {
        publish_result_time(board_, run(), id_.partition, pipeline_->result_time(), written);
    }
}

void PersistentTask::finish_commit() {
    if (halt_search_) {
        halt_search_->note_commit();
    }
    // State that waits in memory needs one more commit, whether or not more input comes.
    is_dirty_ = !is_readable();
    readable_at_ = is_dirty_ ? readable_at_ : SteadyClock::now();
    if (has_moved_) {
        report_recovery();
    }
    publish();
}

bool PersistentTask::is_readable() {
    return std::ranges::none_of(restored_->stores, [](auto& entry) {
        return entry.second.store().is_ahead_of_snapshots();
    });
}

void PersistentTask::publish() {
    is_settled_ = !has_work();
    restored_->lease->publish(restored_->checkpoint, is_readable(), is_settled_);
}

void PersistentTask::report_recovery() {
    if (!std::exchange(has_recovered_, true)) {
        restored_->lease->report_recovery();
    }
}

}  // namespace weir
