#include "runtime/logged_store.h"

#include <algorithm>

#include "core/log.h"
#include "runtime/record_buffer.h"
#include "state/bulk_load.h"

namespace weir {
namespace {

constexpr uint8_t changelog_version = 1;
constexpr int64_t partly_restored = -1;

}  // namespace

Bytes LoggedStore::Stamp::save() const {
    Bytes out;
    put_signed(out, commits);
    put_signed(out, number(replay_from));
    put_signed(out, written_at);
    return out;
}

LoggedStore::Stamp LoggedStore::Stamp::load(BytesView saved) {
    if (saved.empty()) {
        return {};
    }
    ByteReader in(saved);
    return {in.signed_varint(), Offset{in.signed_varint()}, in.signed_varint()};
}

LoggedStore::LoggedStore(StateDatabase& database, const Clock& clock, std::string name,
                         StoreKind kind, TopicPartition changelog, StoreCheckpoint& checkpoint)
    : database_(database),
      clock_(clock),
      name_(std::move(name)),
      kind_(kind),
      changelog_(std::move(changelog)),
      checkpoint_(checkpoint),
      store_(database.open_store(name_)),
      stamp_(Stamp::load(store_->stamp())) {}

Offset LoggedStore::survey(Broker& broker) {
    const Offset start = broker.start_offsets({&changelog_, 1}).at(changelog_);
    const Offset end = broker.end_offsets({&changelog_, 1}).at(changelog_);
    const std::string place =
        concat("topic ", changelog_.topic, ", partition ", number(changelog_.partition));
    if (end < checkpoint_.logged_to) {
        throw StorageError(concat(place, " has lost records, so the query's state cannot be ",
                                  "rebuilt. Drop the query and create it again."));
    }
    if (stamp_.commits > checkpoint_.commits) {
        discard(start);
    }
    discard_unless_within(start, end);
    if (stamp_.replay_from < end) {
        logging::info("restoring from ", place, ", offsets ", number(stamp_.replay_from), " to ",
                      number(end));
    }
    return end;
}

void LoggedStore::discard_unless_within(Offset start, Offset end) {
    if (stamp_.replay_from < start || stamp_.replay_from > end ||
        clock_.now() - stamp_.written_at >= tombstone_retention_ms) {
        discard(start);
    }
}

void LoggedStore::discard(Offset start) {
    // One with no stamp has never been written. A database that fails here forgets the drop.
    while (!store_->stamp().empty()) {
        store_.reset();
        database_.drop_store(name_);
        store_ = database_.open_store(name_);
    }
    stamp_ = {.commits = partly_restored, .replay_from = start, .written_at = clock_.now()};
}

bool LoggedStore::replay(Offset end, const Replay& how) {
    // Below this, sorted files cost more than they save.
    constexpr int64_t bulk_offsets = 100'000;
    constexpr int64_t refresh_ms = tombstone_retention_ms / 24;
    const bool expires = checkpoint_.expired_below > store_->expired_below();
    if (stamp_.replay_from >= end && !expires && clock_.now() - stamp_.written_at < refresh_ms) {
        return true;
    }
    store_->expire_below(checkpoint_.expired_below);
    stamp_.commits = partly_restored;
    while (number(end) - number(stamp_.replay_from) >= bulk_offsets) {
        if (!replay_in_bulk(end, how)) {
            return false;
        }
    }
    if (!replay_through_cache(end, how)) {
        return false;
    }
    stamp_.replay_from = end;
    stamp_.written_at = clock_.now();
    write_locally();
    return true;
}

bool LoggedStore::replay_through_cache(Offset end, const Replay& how) {
    constexpr size_t batch_bytes = size_t{4} * 1024 * 1024;
    const auto visit = [&](std::span<const Record> records, Offset next) {
        for (const Record& record : records) {
            if (const auto value = value_of(record)) {
                store_->put(record.key.value_or(""), *value);
            } else {
                store_->erase(record.key.value_or(""));
            }
        }
        if (store_->dirty_bytes() >= batch_bytes) {
            stamp_.replay_from = next;
            write_locally();
        }
        return how.on_progress(records.size(), next);
    };
    return how.reader.read({changelog_, stamp_.replay_from, end}, visit, how.stop);
}

bool LoggedStore::replay_in_bulk(Offset end, const Replay& how) {
    // If the stamp that follows the load is lost, its records are only applied again.
    write_locally();
    const std::unique_ptr<BulkLoad> load = database_.load(name_);
    const Bytes expired_below(store_->expired_below());
    Offset reached = stamp_.replay_from;
    bool is_wanted = true;
    const auto visit = [&](std::span<const Record> records, Offset next) {
        for (const Record& record : records) {
            if (const BytesView key = record.key.value_or(""); key >= expired_below) {
                load->add(key, value_of(record));
            }
        }
        reached = next;
        is_wanted = how.on_progress(records.size(), next);
        return is_wanted && !load->is_full();
    };
    how.reader.read({changelog_, reached, end}, visit, how.stop);
    if (!is_wanted || how.stop.stop_requested()) {
        return false;
    }
    store_.reset();
    load->finish();
    store_ = database_.open_store(name_);
    stamp_.replay_from = reached;
    write_locally();
    return true;
}

void LoggedStore::mark_current() {
    stamp_.commits = checkpoint_.commits;
    write_locally();
}

std::optional<BytesView> LoggedStore::value_of(const Record& record) const {
    if (!record.value) {
        return std::nullopt;
    }
    ByteReader value(*record.value);
    check_format_version(changelog_.topic, value.byte(), changelog_version);
    return value.rest();
}

void LoggedStore::write_locally() {
    const StoreCommit commit{store_.get(), stamp_.save()};
    database_.commit({&commit, 1});
}

bool LoggedStore::log_changes(Writer& writer) {
    RecordBuffer buffer(writer, changelog_.topic, number(changelog_.partition) + 1);
    // The broker's clock would take open windows if records were stamped with event time.
    const int64_t now = clock_.now();
    std::optional<BytesView> highest;
    store_->visit_dirty([&](BytesView key, const std::optional<BytesView>& value) {
        highest.emplace(key);
        buffer.make(changelog_.partition, [&](Record& record, Arena& memory) {
            // The key is copied while the processor's cache has it.
            record.key.emplace(memory.copy(key));
            if (value) {
                auto* versioned = static_cast<char*>(memory.allocate(1 + value->size()));
                *versioned = changelog_version;
                record.value.emplace(versioned, copy_bytes(versioned + 1, *value));
            }
            record.timestamp = now;
        });
    });
    buffer.send();
    if (!highest && store_->expired_below() == checkpoint_.expired_below) {
        return false;
    }
    ++checkpoint_.commits;
    checkpoint_.expired_below = store_->expired_below();
    if (highest) {
        checkpoint_.logged_to = after(stamp_.replay_from);
    }
    if (kind_ == StoreKind::Segmented) {
        mark_segments(highest ? ByteReader(*highest).ordered() : INT64_MIN);
    }
    return true;
}

void LoggedStore::mark_segments(int64_t highest) {
    auto& marks = checkpoint_.marks;
    if (marks.empty() || highest > marks.back().segment) {
        marks.push_back({highest, stamp_.replay_from});
    }
    if (!checkpoint_.expired_below.empty()) {
        // What precedes a mark is no later than the mark before it.
        const int64_t first_kept = ByteReader(checkpoint_.expired_below).ordered();
        while (marks.size() > 1 && marks.front().segment < first_kept) {
            marks.erase(marks.begin());
        }
        if (marks.front().segment < first_kept) {
            // All that was logged has expired, and a quiet store may never start another segment.
            marks.front().offset = stamp_.replay_from;
        }
        checkpoint_.needed_from = marks.front().offset;
    }
}

StoreCommit LoggedStore::commit(const Offsets& written) {
    if (const auto end = written.find(changelog_); end != written.end()) {
        stamp_.replay_from = end->second;
    }
    stamp_.commits = checkpoint_.commits;
    stamp_.written_at = clock_.now();
    return {store_.get(), stamp_.save()};
}

}  // namespace weir
