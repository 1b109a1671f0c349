#include "runtime/logged_store.h"

#include <algorithm>

#include "core/log.h"
#include "runtime/record_buffer.h"

namespace weir {
namespace {

constexpr uint8_t format_version = 1;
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

bool LoggedStore::restore(const Restorer& restorer) {
    if (stamp_.commits == checkpoint_.commits) {
        return true;
    }
    const Offset start = restorer.broker.start_offsets({&changelog_, 1}).at(changelog_);
    const Offset end = restorer.broker.end_offsets({&changelog_, 1}).at(changelog_);
    const std::string place =
        concat("topic ", changelog_.topic, ", partition ", number(changelog_.partition));
    if (end < checkpoint_.logged_to) {
        throw StorageError(concat(place, " has lost records, so the query's state cannot be ",
                                  "rebuilt. Drop the query and create it again."));
    }
    if (stamp_.commits > checkpoint_.commits || stamp_.replay_from < start ||
        stamp_.replay_from > end || clock_.now() - stamp_.written_at >= tombstone_retention_ms) {
        store_.reset();
        database_.drop_store(name_);
        store_ = database_.open_store(name_);
        stamp_ = {.replay_from = start, .written_at = clock_.now()};
    }
    logging::info("restoring from ", place, ", offsets ", number(stamp_.replay_from), " to ",
                  number(end));

    constexpr size_t batch_bytes = size_t{8} * 1024 * 1024;
    if (!checkpoint_.expired_below.empty()) {
        store_->expire_below(checkpoint_.expired_below);
    }
    stamp_.commits = partly_restored;
    const auto visit = [&](std::span<const Record> records, Offset next) {
        for (const Record& record : records) {
            apply(record);
        }
        if (store_->dirty_bytes() >= batch_bytes) {
            stamp_.replay_from = next;
            write_locally();
        }
        return restorer.on_progress(records.size());
    };
    if (!restorer.reader.read({changelog_, stamp_.replay_from, end}, visit)) {
        return false;
    }
    stamp_ = {.commits = checkpoint_.commits, .replay_from = end, .written_at = clock_.now()};
    write_locally();
    return true;
}

void LoggedStore::apply(const Record& record) {
    if (!record.value) {
        store_->erase(record.key.value_or(""));
        return;
    }
    ByteReader value(*record.value);
    check_format_version(changelog_.topic, value.byte(), format_version);
    store_->put(record.key.value_or(""), value.rest());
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
    Bytes versioned(1, format_version);
    store_->visit_dirty([&](BytesView key, std::optional<BytesView> value) {
        highest = key;
        if (value) {
            versioned.resize(1);
            value = versioned.append(*value);
        }
        buffer.add(changelog_.partition, {.key = key, .value = value, .timestamp = now});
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
