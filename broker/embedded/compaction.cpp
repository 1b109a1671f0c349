#include "broker/embedded/compaction.h"

#include <algorithm>
#include <unordered_map>

#include "core/memory_budget.h"

namespace weir::embedded {
namespace {

constexpr size_t most_key_memory = size_t{24} << 20U;
constexpr size_t map_entry_bytes = 56;
constexpr size_t bytes_at_once = size_t{1} << 20U;

class Compaction {
public:
    Compaction(Log& log, PartitionId id, const TopicPolicy& policy, const Extent& extent,
               int64_t now)
        : log_(log), id_(id), policy_(policy), extent_(extent), now_(now) {}

    void run(const std::stop_token& stop) {
        find_latest(stop);
        for (Offset from = extent_.start; from < to_;) {
            if (stop.stop_requested()) {
                return;
            }
            from = rewrite_some(from);
        }
        log_.finish_compaction(id_, to_, kept_bytes_, absorbed_bytes_);
    }

private:
    BatchHead decode(BytesView stored) {
        records_.clear();
        headers_.reset();
        return decode_batch(stored, records_, headers_);
    }

    int64_t fresh_bytes(const std::stop_token& stop) const {
        if (extent_.start <= extent_.compacted_to) {
            return extent_.fresh_bytes;
        }
        // Trimming does not count what it drops.
        int64_t bytes = 0;
        log_.scan(id_, extent_.start, extent_.end, [&](Offset, BytesView stored) {
            bytes += std::ssize(stored);
            return !stop.stop_requested();
        });
        return bytes;
    }

    void find_latest(const std::stop_token& stop) {
        to_ = std::max(extent_.start, extent_.compacted_to);
        int64_t spared_bytes = fresh_bytes(stop);
        log_.scan(id_, to_, extent_.end, [&](Offset last, BytesView stored) {
            if (spared_bytes <= policy_.segment_bytes) {
                return false;
            }
            decode(stored);
            for (const Record& record : records_) {
                note(record);
            }
            to_ = after(last);
            spared_bytes -= std::ssize(stored);
            const bool full = keys_.used() + (latest_.size() * map_entry_bytes) > key_memory_;
            return !full && !stop.stop_requested();
        });
        absorbed_bytes_ = extent_.fresh_bytes - spared_bytes;
    }

    void note(const Record& record) {
        if (!record.key) {
            return;
        }
        const auto found = latest_.find(*record.key);
        if (found == latest_.end()) {
            latest_.emplace(keys_.copy(*record.key), record.offset);
        } else {
            found->second = record.offset;
        }
    }

    /// In steps, since a scan holds on to RocksDB's files and memory for as long as it lasts.
    Offset rewrite_some(Offset from) {
        std::vector<Rewrite> rewrites;
        size_t scanned = 0;
        Offset next = to_;
        log_.scan(id_, from, to_, [&](Offset last, BytesView stored) {
            const BatchHead head = decode(stored);
            Rewrite kept = survivors(last, head);
            kept_bytes_ += std::ssize(kept.body.bytes());
            if (kept.head.records != head.records || kept.head.cleaned_at != head.cleaned_at) {
                rewrites.push_back(std::move(kept));
            }
            scanned += stored.size();
            next = scanned < bytes_at_once ? to_ : after(last);
            return scanned < bytes_at_once;
        });
        if (!rewrites.empty()) {
            log_.rewrite(id_, rewrites);
        }
        return next;
    }

    /// A tombstone's time starts when what it erased is gone, so that a reader who saw that still
    /// has the whole time to reach it.
    Rewrite survivors(Offset last, const BatchHead& head) const {
        const bool expired =
            head.cleaned_at != 0 && now_ - head.cleaned_at >= policy_.tombstone_retention_ms;
        Rewrite kept{.last = last, .head = head};
        for (const Record& record : records_) {
            const bool tombstone = record.key && !record.value;
            if (replaced(record) || (tombstone && expired)) {
                continue;
            }
            if (tombstone && head.cleaned_at == 0) {
                kept.head.cleaned_at = now_;
            }
            kept.body.add(record, static_cast<uint64_t>(number(record.offset) - number(head.base)));
        }
        kept.head.records = kept.body.records();
        return kept;
    }

    bool replaced(const Record& record) const {
        const auto found = record.key ? latest_.find(*record.key) : latest_.end();
        return found != latest_.end() && found->second > record.offset;
    }

    Log& log_;
    PartitionId id_;
    const TopicPolicy& policy_;
    Extent extent_;
    int64_t now_;
    size_t key_memory_ = std::min(most_key_memory, memory_share(MemoryUse::Log) / 2);
    Offset to_{};
    int64_t absorbed_bytes_ = 0;
    int64_t kept_bytes_ = 0;
    Arena keys_;
    std::unordered_map<BytesView, Offset> latest_;
    Arena headers_;
    std::vector<Record> records_;
};

}  // namespace

bool needs_compaction(const TopicPolicy& policy, const Extent& extent) {
    return policy.compact && extent.fresh_bytes - policy.segment_bytes >=
                                 std::max(extent.compacted_bytes, policy.segment_bytes);
}

void compact(Log& log, PartitionId id, const TopicPolicy& policy, int64_t now,
             const std::stop_token& stop) {
    const auto extent = log.extent(id);
    if (extent && needs_compaction(policy, *extent)) {
        Compaction(log, id, policy, *extent, now).run(stop);
    }
}

}  // namespace weir::embedded
