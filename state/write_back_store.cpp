#include "state/write_back_store.h"

#include <algorithm>

namespace weir {

WriteBackStore::WriteBackStore(rocksdb::DB& database, const RocksFolder& folder,
                               std::atomic<int64_t>& free_cache_bytes, std::string name,
                               StoreRecord record, std::function<void()> on_close)
    : database_(database),
      folder_(folder),
      name_(std::move(name)),
      committed_(std::move(record)),
      on_close_(std::move(on_close)),
      expired_below_(committed_.expired_below),
      clean_(free_cache_bytes) {
    RangeCursor last(database_, folder_, read_options_, committed_.prefix);
    last.seek_to_last();
    if (last.valid()) {
        highest_ = last.key();
    }
    // No read goes below the bound, and every range that was deleted lies there.
    read_options_.ignore_range_deletions = true;
}

std::optional<BytesView> WriteBackStore::get(BytesView key) {
    if (key < expired_below_) {
        return std::nullopt;
    }
    if (!dirty_.empty() && key <= dirty_.rbegin()->first) {
        if (const auto found = dirty_.find(key); found != dirty_.end()) {
            last_ = &*found;
            return found->second.get();
        }
    }
    if (!disk_reaches(key)) {
        return std::nullopt;
    }
    if (const StoredValue* cached = clean_.find(key)) {
        return cached->get();
    }
    // The key may point into what the last call returned, so only its copy is used from here on.
    const BytesView stored_key = prefixed(key);
    std::optional<BytesView> value;
    if (read_rocks(database_, folder_, read_options_, stored_key, value_)) {
        value = value_;
    }
    clean_.insert(stored_key.substr(committed_.prefix.size()), value);
    return value;
}

void WriteBackStore::write(BytesView key, std::optional<BytesView> value) {
    if (key < expired_below_) {
        return;
    }
    if (last_ != nullptr && last_->first == key) {
        last_->second.set(value, arena_);
        return;
    }
    const bool is_last = dirty_.empty() || key > dirty_.rbegin()->first;
    auto place = is_last ? dirty_.end() : dirty_.lower_bound(key);
    if (is_last || place->first != key) {
        place = dirty_.insert(place, {arena_.copy(key), StoredValue()});
    }
    last_ = &*place;
    place->second.set(value, arena_);
}

void WriteBackStore::scan(BytesView from, BytesView to, const EntryVisitor& visit) {
    from = std::max<BytesView>(from, expired_below_);
    if (!to.empty() && from >= to) {
        return;
    }
    if (!disk_reaches(from)) {
        merge(from, to, nullptr, visit);
        return;
    }
    // Taken out of the member, since the visitor may start another scan.
    std::unique_ptr<RangeCursor> cursor = std::move(cursor_);
    if (!cursor) {
        cursor =
            std::make_unique<RangeCursor>(database_, folder_, read_options_, committed_.prefix);
    }
    cursor->seek(from, to);
    merge(from, to, cursor.get(), visit);
    if (!dirty_.empty()) {
        cursor_ = std::move(cursor);
    }
}

void WriteBackStore::merge(BytesView from, BytesView to, RangeCursor* disk,
                           const EntryVisitor& visit) const {
    const auto on_disk = [disk] { return disk != nullptr && disk->valid(); };
    for (auto entry = dirty_.lower_bound(from);
         entry != dirty_.end() && (to.empty() || entry->first < to); ++entry) {
        for (; on_disk() && disk->key() <= entry->first; disk->next()) {
            if (disk->key() != entry->first && !visit(disk->key(), disk->value())) {
                return;
            }
        }
        const std::optional<BytesView> value = entry->second.get();
        if (value && !visit(entry->first, *value)) {
            return;
        }
    }
    while (on_disk() && visit(disk->key(), disk->value())) {
        disk->next();
    }
}

void WriteBackStore::expire_below(BytesView bound) {
    if (bound > expired_below_) {
        expired_below_ = bound;
        last_ = nullptr;
        dirty_.erase(dirty_.begin(), dirty_.lower_bound(expired_below_));
    }
}

size_t WriteBackStore::dirty_bytes() const {
    // A B-tree's nodes are about three quarters full.
    return arena_.used() + (dirty_.size() * sizeof(decltype(dirty_)::value_type) * 4 / 3);
}

void WriteBackStore::visit_dirty(
    const std::function<void(BytesView key, std::optional<BytesView> value)>& visit) const {
    for (const auto& [key, value] : dirty_) {
        visit(key, value.get());
    }
}

StoreRecord WriteBackStore::prepare_commit(rocksdb::WriteBatch& batch, const Bytes& stamp) {
    if (expired_below_ != committed_.expired_below && disk_reaches(committed_.expired_below)) {
        // It starts at the bare prefix for the sake of the insert hints: see StoreOfKey.
        check_rocks(batch.DeleteRange(committed_.prefix, prefixed(expired_below_)), folder_,
                    "write");
    }
    for (const auto& [key, stored] : dirty_) {
        if (const std::optional<BytesView> value = stored.get()) {
            check_rocks(batch.Put(prefixed(key), *value), folder_, "write");
        } else if (disk_reaches(key)) {
            check_rocks(batch.Delete(prefixed(key)), folder_, "write");
        }
    }
    return {.prefix = committed_.prefix, .expired_below = expired_below_, .stamp = stamp};
}

void WriteBackStore::finish_commit(StoreRecord record) {
    committed_ = std::move(record);
    cursor_.reset();
    for (auto entry = dirty_.begin(); entry != dirty_.end() && disk_reaches(entry->first);
         ++entry) {
        clean_.refresh(entry->first, entry->second.get());
    }
    if (!dirty_.empty() && !disk_reaches(dirty_.rbegin()->first)) {
        highest_ = dirty_.rbegin()->first;
    }
    last_ = nullptr;
    dirty_.clear();
    arena_.reset();
}

BytesView WriteBackStore::prefixed(BytesView key) {
    return key_.assign(committed_.prefix).append(key);
}

}  // namespace weir
