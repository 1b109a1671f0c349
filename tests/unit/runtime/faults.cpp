#include "tests/unit/runtime/faults.h"

#include <map>
#include <utility>
#include <vector>

#include "core/text.h"
#include "state/bulk_load.h"

namespace weir {
namespace {

/// The commits that have thrown and are still on their way, by transactional id.
class LateCommits {
public:
    void add(const std::string& id, std::unique_ptr<Writer> writer) {
        const std::scoped_lock lock(mutex_);
        writers_[id] = std::move(writer);
    }

    void settle(const std::string& id) {
        const std::scoped_lock lock(mutex_);
        if (const auto late = writers_.extract(id)) {
            late.mapped()->commit(nullptr, {});
        }
    }

private:
    std::mutex mutex_;
    std::map<std::string, std::unique_ptr<Writer>> writers_;
};

class FaultyWriter final : public Writer {
public:
    FaultyWriter(std::unique_ptr<Writer> inner, std::string id, Faults& faults, LateCommits& late)
        : inner_(std::move(inner)), id_(std::move(id)), faults_(faults), late_(late) {}

    void write(const TopicPartition& where, std::span<const Record> records) override {
        faults_.call("Writer::write", [&] { inner_->write(where, records); });
    }

    Offsets commit(const Fence* fence, std::span<const Partition> held) override {
        Offsets ends;
        faults_.call(
            "Writer::commit", [&] { ends = inner_->commit(fence, held); },
            [&] { late_.add(id_, std::move(inner_)); });
        return ends;
    }

private:
    std::unique_ptr<Writer> inner_;
    std::string id_;
    Faults& faults_;
    LateCommits& late_;
};

class SplitWriter final : public Writer {
public:
    SplitWriter(std::unique_ptr<Writer> first, std::unique_ptr<Writer> second, CommitOrder order)
        : first_(std::move(first)), second_(std::move(second)), order_(order) {}

    void write(const TopicPartition& where, std::span<const Record> records) override {
        const bool is_checkpoint = where.topic.ends_with("-slots");
        const bool is_first = is_checkpoint == (order_ == CommitOrder::CheckpointsFirst);
        (is_first ? first_ : second_)->write(where, records);
    }

    Offsets commit(const Fence* fence, std::span<const Partition> held) override {
        Offsets ends = first_->commit(fence, held);
        ends.merge(second_->commit(fence, held));
        return ends;
    }

private:
    std::unique_ptr<Writer> first_;
    std::unique_ptr<Writer> second_;
    CommitOrder order_;
};

class FaultyReader final : public Reader {
public:
    FaultyReader(std::unique_ptr<Reader> inner, Faults& faults)
        : inner_(std::move(inner)), faults_(faults) {}

    std::unique_ptr<Cursor> open(const TopicPartition& where, std::optional<Offset> from) override {
        std::unique_ptr<Cursor> cursor;
        faults_.call("Reader::open", [&] { cursor = inner_->open(where, from); });
        return cursor;
    }

private:
    std::unique_ptr<Reader> inner_;
    Faults& faults_;
};

class FaultyBroker final : public Broker {
public:
    FaultyBroker(Broker& inner, Faults& faults, CommitOrder order)
        : inner_(inner), faults_(faults), order_(order) {}

    std::string name() const override { return inner_.name(); }
    bool create_topic(const TopicSpec& spec) override { return inner_.create_topic(spec); }
    void delete_topic(const std::string& topic) override { inner_.delete_topic(topic); }
    std::optional<TopicInfo> find_topic(const std::string& topic) override {
        return inner_.find_topic(topic);
    }
    std::vector<TopicInfo> list_topics() override { return inner_.list_topics(); }
    void delete_records(const Offsets& before) override { inner_.delete_records(before); }
    std::unique_ptr<Membership> join(GroupOptions options) override {
        return inner_.join(std::move(options));
    }
    void publish_offsets(const std::string& group, const Offsets& offsets) override {
        inner_.publish_offsets(group, offsets);
    }
    Offsets group_offsets(const std::string& group) override { return inner_.group_offsets(group); }
    void delete_group(const std::string& group) override { inner_.delete_group(group); }

    TopicLimits limits(const std::string& topic) override {
        TopicLimits found;
        faults_.call("Broker::limits", [&] { found = inner_.limits(topic); });
        return found;
    }

    Offsets start_offsets(std::span<const TopicPartition> partitions) override {
        Offsets found;
        faults_.call("Broker::start_offsets", [&] { found = inner_.start_offsets(partitions); });
        return found;
    }

    Offsets end_offsets(std::span<const TopicPartition> partitions) override {
        Offsets found;
        faults_.call("Broker::end_offsets", [&] { found = inner_.end_offsets(partitions); });
        return found;
    }

    Offsets offsets_at(std::span<const TopicPartition> partitions, int64_t timestamp) override {
        return inner_.offsets_at(partitions, timestamp);
    }

    void await_transactions(const std::string& group,
                            std::span<const TopicPartition> partitions) override {
        faults_.call("Broker::await_transactions",
                     [&] { inner_.await_transactions(group, partitions); });
    }

    std::unique_ptr<Reader> make_reader(std::function<void()> wake) override {
        return std::make_unique<FaultyReader>(inner_.make_reader(std::move(wake)), faults_);
    }

    std::unique_ptr<Writer> make_writer(const WriterOptions& options) override {
        auto first = make_one_writer(options.transactional_id);
        if (order_ == CommitOrder::Atomic) {
            return first;
        }
        auto second = make_one_writer(options.transactional_id + "-second");
        return std::make_unique<SplitWriter>(std::move(first), std::move(second), order_);
    }

private:
    std::unique_ptr<Writer> make_one_writer(const std::string& id) {
        std::unique_ptr<Writer> writer;
        faults_.call("Broker::make_writer", [&] {
            late_.settle(id);
            writer = inner_.make_writer({.transactional_id = id});
        });
        return std::make_unique<FaultyWriter>(std::move(writer), id, faults_, late_);
    }

    Broker& inner_;
    Faults& faults_;
    CommitOrder order_;
    LateCommits late_;
};

class FaultyStore final : public CachedStore {
public:
    FaultyStore(std::unique_ptr<CachedStore> inner, Faults& faults)
        : inner_(std::move(inner)), faults_(faults) {}

    CachedStore& inner() const { return *inner_; }

    std::optional<BytesView> get(BytesView key) override {
        std::optional<BytesView> value;
        faults_.call("StateStore::get", [&] { value = inner_->get(key); });
        return value;
    }
    void put(BytesView key, BytesView value) override {
        faults_.call("StateStore::put", [&] { inner_->put(key, value); });
    }
    void add(BytesView key, BytesView value) override {
        faults_.call("StateStore::put", [&] { inner_->add(key, value); });
    }
    void erase(BytesView key) override {
        faults_.call("StateStore::erase", [&] { inner_->erase(key); });
    }
    void scan(BytesView from, BytesView to, const EntryVisitor& visit) override {
        faults_.call("StateStore::scan", [&] { inner_->scan(from, to, visit); });
    }
    void expire_below(BytesView bound) override {
        faults_.call("StateStore::expire_below", [&] { inner_->expire_below(bound); });
    }
    void visit_dirty(const WriteVisitor& visit) override {
        faults_.call("CachedStore::visit_dirty", [&] { inner_->visit_dirty(visit); });
    }

    size_t dirty_bytes() const override { return inner_->dirty_bytes(); }
    size_t rewritten_bytes() const override { return inner_->rewritten_bytes(); }
    BytesView expired_below() const override { return inner_->expired_below(); }
    BytesView stamp() const override { return inner_->stamp(); }
    bool is_ahead_of_snapshots() const override { return inner_->is_ahead_of_snapshots(); }

private:
    std::unique_ptr<CachedStore> inner_;
    Faults& faults_;
};

class FaultyDatabase final : public StateDatabase {
public:
    FaultyDatabase(StateDatabase& inner, Faults& faults) : inner_(inner), faults_(faults) {}

    std::vector<std::string> store_names() override { return inner_.store_names(); }
    std::unique_ptr<StateSnapshot> snapshot() override { return inner_.snapshot(); }
    std::unique_ptr<BulkLoad> load(const std::string& name) override { return inner_.load(name); }
    bool has_failed() const override { return inner_.has_failed(); }
    uint64_t size_of(const std::string& prefix) override { return inner_.size_of(prefix); }

    std::unique_ptr<CachedStore> open_store(const std::string& name) override {
        std::unique_ptr<CachedStore> store;
        faults_.call("StateDatabase::open_store", [&] { store = inner_.open_store(name); });
        return std::make_unique<FaultyStore>(std::move(store), faults_);
    }

    void drop_store(const std::string& name) override {
        faults_.call("StateDatabase::drop_store", [&] { inner_.drop_store(name); });
    }

    void commit(std::span<const StoreCommit> stores) override {
        std::vector<StoreCommit> unwrapped(stores.begin(), stores.end());
        for (StoreCommit& each : unwrapped) {
            each.store = &dynamic_cast<FaultyStore&>(*each.store).inner();
        }
        faults_.call("StateDatabase::commit", [&] { inner_.commit(unwrapped); });
        if (faults_.after_state_write) {
            faults_.after_state_write();
        }
    }

private:
    StateDatabase& inner_;
    Faults& faults_;
};

[[noreturn]] void fail(std::string_view name) {
    const std::string message = concat(name, " fails on purpose");
    if (name.starts_with("State") || name.starts_with("Cached")) {
        throw StorageError(message);
    }
    throw Unavailable(message);
}

}  // namespace

void Faults::arm(std::optional<PlannedFault> fault) {
    const std::scoped_lock lock(mutex_);
    has_struck_ = has_struck_ && !fault;
    armed_ = std::move(fault);
}

bool Faults::has_struck() const {
    const std::scoped_lock lock(mutex_);
    return has_struck_;
}

bool Faults::is_dead() const {
    const std::scoped_lock lock(mutex_);
    return is_dead_;
}

void Faults::revive() {
    const std::scoped_lock lock(mutex_);
    is_dead_ = false;
}

std::optional<Outcome> Faults::decide(const char* name) {
    const std::scoped_lock lock(mutex_);
    if (is_dead_) {
        return Outcome::Refused;
    }
    if (!armed_ || armed_->call != name || armed_->calls_before-- > 0) {
        return std::nullopt;
    }
    const Outcome outcome = armed_->outcome;
    is_dead_ = armed_->is_fatal;
    has_struck_ = true;
    armed_.reset();
    return outcome;
}

void Faults::call(const char* name, const std::function<void()>& action,
                  const std::function<void()>& put_off) {
    const std::optional<Outcome> outcome = decide(name);
    if (outcome == Outcome::Late && put_off) {
        put_off();
    } else if (outcome != Outcome::Refused) {
        action();
    }
    if (outcome) {
        fail(name);
    }
}

std::unique_ptr<Broker> with_faults(Broker& broker, Faults& faults, CommitOrder order) {
    return std::make_unique<FaultyBroker>(broker, faults, order);
}

std::unique_ptr<StateDatabase> with_faults(StateDatabase& database, Faults& faults) {
    return std::make_unique<FaultyDatabase>(database, faults);
}

}  // namespace weir
