#include "state/write_back_store.h"

#include <algorithm>
#include <utility>

#include <absl/container/inlined_vector.h>

namespace weir {

WriteBackStore::WriteBackStore(rocksdb::DB& database, const RocksFolder& folder,
                               std::atomic<int64_t>& free_cache_bytes, std::string name,
                               StoreRecord record, std::function<void(WriteBackStore&)> on_close)
    : database_(database),
      folder_(folder),
      name_(std::move(name)),
      committed_(std::move(record)),
      on_close_(std::move(on_close)),
      expired_below_(committed_.expired_below),
      cache_(free_cache_bytes),
      tail_(free_cache_bytes),
      free_cache_bytes_(free_cache_bytes) {
    load_tail();
    // No read goes below the bound, and every range that was deleted lies there.
    read_options_.ignore_range_deletions = true;
}

void WriteBackStore::load_tail() {
    StoreTail::Draft draft = tail_.draft(0);
    Arena copies;
    RangeCursor disk(database_, folder_, read_options_, committed_.prefix);
    disk.seek_to_last();
    while (disk.valid() && draft.add(copies.copy(disk.key()), copies.copy(disk.value()))) {
        disk.previous();
    }
    tail_.replace(draft);
}

std::optional<BytesView> WriteBackStore::get(BytesView key) {
    has_been_read_ = true;
    if (BytesLess()(key, expired_below_)) {
        return std::nullopt;
    }
    const HashedKey sought = hashed(key);
    if (const StoredValue* cached = cache_.read(sought)) {
        return cached->get();
    }
    if (filter_ && !filter_->may_hold(sought)) {
        return std::nullopt;
    }
    for (const StoreWrites& writes : held_.all()) {
        if (const auto found = writes.entries.find(key); found != writes.entries.end()) {
            return (*found)->value.get();
        }
    }
    if (tail_.covers(key)) {
        return tail_.find(key);
    }
    // The key may point into what the last call returned, so only its copy is used from here on.
    const BytesView stored_key = prefixed(key);
    std::optional<BytesView> value;
    if (read_rocks(database_, folder_, read_options_, stored_key, value_)) {
        value = value_;
    }
    cache_.remember({stored_key.substr(committed_.prefix.size()), sought.hash}, value);
    return value;
}

inline bool WriteBackStore::begin_write(BytesView key) {
    if (BytesLess()(key, expired_below_)) {
        return false;
    }
    lifetime_.reset();
    return true;
}

void WriteBackStore::write(BytesView key, const std::optional<BytesView>& value) {
    if (!begin_write(key)) {
        return;
    }
    const HashedKey written = hashed(key);
    if (cache_.write(written, value) && filter_) {
        filter_->add(written);
    }
}

void WriteBackStore::add(BytesView key, BytesView value) {
    if (begin_write(key)) {
        cache_.add(key, value);
    }
}

void WriteBackStore::scan(BytesView from, BytesView to, const EntryVisitor& visit) {
    from = std::max<BytesView>(from, expired_below_);
    if (!to.empty() && from >= to) {
        return;
    }
    if (tail_.covers(from)) {
        StoreTail::Cursor committed = tail_.seek(from, to);
        merge(from, to, committed, visit);
        return;
    }
    // Taken out of the member, since the visitor may start another scan.
    std::unique_ptr<RangeCursor> cursor = std::move(cursor_);
    if (!cursor) {
        cursor =
            std::make_unique<RangeCursor>(database_, folder_, read_options_, committed_.prefix);
    }
    cursor->seek(from, to);
    merge(from, to, *cursor, visit);
    if (cache_.is_dirty()) {
        cursor_ = std::move(cursor);
    }
}

template <typename Cursor>
void WriteBackStore::merge(BytesView from, BytesView to, Cursor& committed,
                           const EntryVisitor& visit) {
    using Place = SortedEntries::const_iterator;
    struct Layer {
        Place at;
        Place end;
    };
    const auto is_within = [&](const Layer& layer) {
        return layer.at != layer.end && (to.empty() || EntryLess()(*layer.at, to));
    };
    // The cache's writes come first. The held ones have no key in common.
    absl::InlinedVector<Layer, HeldCommits::most + 1> layers;
    const auto add = [&](const SortedEntries& entries) {
        if (const Layer layer{entries.lower_bound(from), entries.end()}; is_within(layer)) {
            layers.push_back(layer);
        }
    };
    add(cache_.unstored());
    std::ranges::for_each(held_.all(), add, &StoreWrites::entries);
    std::optional<BytesView> last;
    while (!layers.empty()) {
        auto* const layer = std::ranges::min_element(layers, EntryLess(),
                                                     [](const Layer& each) { return *each.at; });
        const CacheEntry& entry = **layer->at++;
        const BytesView key = entry.key();
        if (!is_within(*layer)) {
            layers.erase(layer);
        }
        if (std::exchange(last, key) == key) {
            continue;
        }
        for (; committed.valid() && committed.key() <= key; committed.next()) {
            if (committed.key() != key && !visit(committed.key(), committed.value())) {
                return;
            }
        }
        if (const std::optional<BytesView> value = entry.value.get();
            value && !visit(key, *value)) {
            return;
        }
    }
    while (committed.valid() && visit(committed.key(), committed.value())) {
        committed.next();
    }
}

void WriteBackStore::expire_below(BytesView bound) {
    if (bound > expired_below_) {
        expired_below_ = bound;
        cache_.expire_below(expired_below_);
    }
}

void WriteBackStore::visit_dirty(const WriteVisitor& visit) {
    cache_.dirty().visit_in_order(std::cref(visit));
}

size_t WriteBackStore::commit(const Bytes& stamp, bool may_wait) {
    using enum EntryCache::Keeping;
    cursor_.reset();
    if (cache_.is_waiting()) {
        // It does not hold for the earlier commits.
        lifetime_.reset();
    }
    const EntryCache::Keeping most = may_wait && held_.all().empty() ? Waiting : Cached;
    // What may be held must not change.
    std::optional<StoreWrites> writes =
        cache_.commit(has_been_read_ && !lifetime_ ? most : Nothing);
    if (!writes) {
        waiting_ = {.expired_below = expired_below_, .stamp = stamp};
        return 0;
    }
    writes->lifetime = std::exchange(lifetime_, std::nullopt);
    writes->expired_below = expired_below_;
    writes->stamp = stamp;
    return held_.add(std::move(*writes));
}

size_t WriteBackStore::release_all() {
    // Uncommitted writes change the waiting entries in place, which leaves those to the changelog.
    if (cache_.is_waiting() && dirty_bytes() == 0 && expired_below_ == waiting_.expired_below) {
        commit(waiting_.stamp, false);
    }
    return held_.release_all();
}

std::optional<StoreRecord> WriteBackStore::due_record() const {
    const std::span due = held_.due();
    if (due.empty()) {
        return std::nullopt;
    }
    return StoreRecord{.prefix = committed_.prefix,
                       .expired_below = due.back().expired_below,
                       .stamp = due.back().stamp};
}

bool WriteBackStore::is_due_sorted() const {
    return held_.due().size() <= 1 && !is_range_due();
}

bool WriteBackStore::is_range_due() const {
    const std::span due = held_.due();
    if (due.empty()) {
        return false;
    }
    const Bytes& bound = due.back().expired_below;
    return bound != committed_.expired_below &&
           (!tail_.covers(committed_.expired_below) ||
            tail_.seek(committed_.expired_below, bound).valid());
}

template <typename Visit>
void WriteBackStore::visit_due(Visit visit) const {
    const std::span due = held_.due();
    for (const StoreWrites& writes : due) {
        if (held_.is_useless(writes)) {
            continue;
        }
        const BytesView bound = due.back().expired_below;
        visit_entries(writes.entries, [&](BytesView key, std::optional<BytesView> value) {
            if (value ? !BytesLess()(key, bound)
                      : due.size() > 1 || !tail_.covers(key) || tail_.find(key)) {
                visit(key, value);
            }
        });
    }
}

void WriteBackStore::add_due(rocksdb::WriteBatch& batch) {
    if (is_range_due()) {
        // It starts at the bare prefix for the sake of the insert hints: see StoreOfKey.
        const BytesView end = prefixed(held_.due().back().expired_below);
        check_rocks(batch.DeleteRange(committed_.prefix, end), folder_, "write");
    }
    visit_due([&](BytesView key, std::optional<BytesView> value) {
        check_rocks(value ? batch.Put(prefixed(key), *value) : batch.Delete(prefixed(key)), folder_,
                    "write");
    });
}

void WriteBackStore::add_due(SortedFiles& files) const {
    visit_due([&](BytesView key, std::optional<BytesView> value) {
        files.add(committed_.prefix, key, value);
    });
}

void WriteBackStore::finish_write() {
    const std::span due = held_.due();
    if (due.empty()) {
        return;
    }
    committed_.expired_below = due.back().expired_below;
    committed_.stamp = due.back().stamp;
    for (const StoreWrites& writes : due) {
        if (!writes.entries.empty() && !held_.is_useless(writes) &&
            tail_.covers((*writes.entries.rbegin())->key())) {
            commit_to_tail(writes);
        }
    }
    held_.drop_due();
}

void WriteBackStore::commit_to_tail(const StoreWrites& writes) {
    StoreTail::Draft draft = tail_.draft(writes.bytes);
    const Bytes& bound = committed_.expired_below;
    auto old = tail_.entries().rbegin();
    const auto has_old = [&] { return old != tail_.entries().rend() && old->first >= bound; };
    auto entry = writes.entries.rbegin();
    for (bool has_room = true; has_room;) {
        const BytesView key = entry != writes.entries.rend() ? (*entry)->key() : BytesView();
        const bool has_new = entry != writes.entries.rend() && key >= bound && tail_.covers(key);
        if (has_old() && (!has_new || old->first > key)) {
            has_room = draft.add(old->first, old->second);
            ++old;
        } else if (has_new) {
            if (has_old() && old->first == key) {
                ++old;
            }
            const std::optional<BytesView> value = (*entry)->value.get();
            has_room = !value || draft.add(key, *value);
            ++entry;
        } else {
            break;
        }
    }
    if (has_been_read_ && tail_.covers({}) && draft.is_full()) {
        start_filter();
    }
    tail_.replace(draft);
}

void WriteBackStore::start_filter() {
    KeyFilter& filter = filter_.emplace(free_cache_bytes_);
    for (const auto& [key, value] : tail_.entries()) {
        filter.add(hashed(key));
    }
    for (const StoreWrites& writes : held_.all()) {
        visit_entries(writes.entries, [&](BytesView key, std::optional<BytesView> /*value*/) {
            filter.add(hashed(key));
        });
    }
}

BytesView WriteBackStore::prefixed(BytesView key) {
    return key_.assign(committed_.prefix).append(key);
}

}  // namespace weir
