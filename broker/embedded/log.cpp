#include "broker/embedded/log.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "core/topic_name.h"

// The keys, by their first byte:
//   V                               the format version, and the next topic id
//   T name                          a topic
//   E topic id, partition           an Extent, once the partition has been written to
//   B topic id, partition, offset   a batch, under its last offset
namespace weir::embedded {
namespace {

constexpr int64_t format_version = 1;
constexpr int32_t most_partitions = 10'000;

Bytes partition_key(char kind, PartitionId id) {
    Bytes key(1, kind);
    put_big_endian(key, id.topic);
    put_big_endian(key, static_cast<uint64_t>(number(id.partition)));
    return key;
}

Bytes batch_key(PartitionId id, Offset last) {
    Bytes key = partition_key('B', id);
    put_ordered(key, number(last));
    return key;
}

Bytes encode_topic(const Topic& topic) {
    Bytes out;
    put_varint(out, topic.id);
    put_signed(out, topic.spec.partitions);
    put_signed(out, topic.spec.replicas.value_or(1));
    for (const auto& [name, value] : topic.spec.config) {
        put_sized(out, name);
        put_sized(out, value);
    }
    return out;
}

Topic decode_topic(BytesView name, ByteReader in) {
    const uint64_t id = in.varint();
    TopicSpec spec{.name = std::string(name),
                   .partitions = static_cast<int32_t>(in.signed_varint()),
                   .replicas = static_cast<int32_t>(in.signed_varint())};
    while (!in.empty()) {
        const BytesView setting = in.sized();
        spec.config.emplace(setting, in.sized());
    }
    return {.id = id, .spec = spec, .policy = TopicPolicy(spec)};
}

void put_extent(Edit& edit, PartitionId id, const Extent& extent) {
    Bytes out;
    for (const int64_t field :
         {number(extent.start), number(extent.end), number(extent.compacted_to),
          extent.compacted_bytes, extent.fresh_bytes}) {
        put_signed(out, field);
    }
    edit.put(partition_key('E', id), out);
}

Extent decode_extent(ByteReader in) {
    return {.start = Offset{in.signed_varint()},
            .end = Offset{in.signed_varint()},
            .compacted_to = Offset{in.signed_varint()},
            .compacted_bytes = in.signed_varint(),
            .fresh_bytes = in.signed_varint()};
}

void check_spec(const TopicSpec& spec) {
    if (const std::string fault = topic_name_fault(spec.name); !fault.empty()) {
        throw Error(fault);
    }
    if (spec.partitions < 1 || spec.partitions > most_partitions) {
        throw Error(concat("cannot create topic ", spec.name, " with ", spec.partitions,
                           " partitions: the embedded log takes 1 to ", most_partitions));
    }
    if (spec.replicas.value_or(1) < 1) {
        throw Error(concat("cannot create topic ", spec.name, " with less than one replica"));
    }
}

void tell(const std::vector<std::weak_ptr<Listener>>& listeners) {
    for (const auto& listener : listeners) {
        if (const auto alive = listener.lock()) {
            alive->changed();
        }
    }
}

}  // namespace

Log::Log(const std::string& folder, const Clock& clock) : clock_(clock), files_(folder) {
    load(folder);
}

void Log::load(const std::string& folder) {
    files_.scan("V", "W", [&](BytesView, BytesView value) {
        ByteReader in(value);
        check_format_version(concat("the embedded log in ", folder), in.signed_varint(),
                             format_version);
        next_topic_id_ = in.varint();
        return false;
    });
    files_.scan("T", "U", [&](BytesView key, BytesView value) {
        add_topic(std::make_shared<Topic>(decode_topic(key.substr(1), ByteReader(value))));
        return true;
    });
    files_.scan("E", "F", [&](BytesView key, BytesView value) {
        ByteReader in(key.substr(1));
        const PartitionId id{in.big_endian(), Partition{static_cast<int32_t>(in.big_endian())}};
        partitions_[id].extent = decode_extent(ByteReader(value));
        return true;
    });
}

void Log::add_topic(const std::shared_ptr<const Topic>& topic) {
    const std::scoped_lock lock(mutex_);
    topics_.emplace(topic->spec.name, topic);
    for (int32_t i = 0; i < topic->spec.partitions; ++i) {
        partitions_.try_emplace({topic->id, Partition{i}});
    }
}

bool Log::create_topic(const TopicSpec& spec) {
    const std::scoped_lock changing(change_mutex_);
    if (find_topic(spec.name)) {
        return false;
    }
    check_spec(spec);
    for (const auto& other : topics()) {
        if (topic_names_collide(spec.name, other->spec.name)) {
            throw Error(concat("cannot create topic ", spec.name, ": it collides with ",
                               other->spec.name, ", since Kafka's metrics write '.' as '_'"));
        }
    }
    const auto topic = std::make_shared<Topic>(
        Topic{.id = next_topic_id_++, .spec = spec, .policy = TopicPolicy(spec)});
    Bytes version;
    put_signed(version, format_version);
    put_varint(version, next_topic_id_);
    Edit edit;
    edit.put("V", version);
    edit.put("T" + spec.name, encode_topic(*topic));
    files_.apply(edit, Durability::Synced);
    add_topic(topic);
    return true;
}

void Log::delete_topic(const std::string& name) {
    const std::scoped_lock changing(change_mutex_);
    const auto topic = find_topic(name);
    if (!topic) {
        return;
    }
    Edit edit;
    edit.erase("T" + name);
    for (int32_t i = 0; i < topic->spec.partitions; ++i) {
        edit.erase(partition_key('E', {topic->id, Partition{i}}));
    }
    files_.apply(edit, Durability::Synced);

    std::vector<std::weak_ptr<Listener>> listeners;
    {
        const std::scoped_lock lock(mutex_);
        topics_.erase(name);
        for (int32_t i = 0; i < topic->spec.partitions; ++i) {
            const auto gone = partitions_.extract({topic->id, Partition{i}});
            std::ranges::copy(gone.mapped().listeners, std::back_inserter(listeners));
        }
    }
    tell(listeners);

    // Only now, so that a reader which misses records also finds that their topic is gone.
    const Bytes from = partition_key('B', {.topic = topic->id});
    const Bytes to = partition_key('B', {.topic = topic->id + 1});
    Edit records;
    records.discard(from, to);
    files_.apply(records, Durability::Synced);
    files_.reclaim(from, to);
}

std::shared_ptr<const Topic> Log::find_topic(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    const auto found = topics_.find(name);
    return found == topics_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<const Topic>> Log::topics() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<const Topic>> all;
    all.reserve(topics_.size());
    for (const auto& [name, topic] : topics_) {
        all.push_back(topic);
    }
    return all;
}

std::optional<Extent> Log::extent(PartitionId id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = partitions_.find(id);
    return found == partitions_.end() ? std::nullopt : std::optional(found->second.extent);
}

std::optional<Extent> Log::watch(PartitionId id, Offset position,
                                 const std::shared_ptr<Listener>& listener) {
    const std::scoped_lock lock(mutex_);
    const auto found = partitions_.find(id);
    if (found == partitions_.end()) {
        return std::nullopt;
    }
    auto& [extent, listeners] = found->second;
    if (extent.end == position) {
        std::erase_if(listeners, [&](const std::weak_ptr<Listener>& known) {
            return known.expired() || known.lock() == listener;
        });
        listeners.emplace_back(listener);
    }
    return extent;
}

void Log::scan(PartitionId id, Offset from, Offset end, const BatchVisitor& visit) const {
    if (from >= end) {
        return;
    }
    files_.scan(batch_key(id, from), batch_key(id, end), [&](BytesView key, BytesView value) {
        return visit(Offset{ByteReader(key.substr(key.size() - sizeof(Offset))).ordered()}, value);
    });
}

void Log::publish(const std::map<PartitionId, Extent>& extents) {
    std::vector<std::weak_ptr<Listener>> listeners;
    {
        const std::scoped_lock lock(mutex_);
        for (const auto& [id, extent] : extents) {
            LivePartition& partition = partitions_.at(id);
            if (std::exchange(partition.extent, extent).end != extent.end) {
                std::ranges::copy(partition.listeners, std::back_inserter(listeners));
                partition.listeners.clear();
            }
        }
    }
    tell(listeners);
}

Offsets Log::append(const Additions& additions) {
    const std::scoped_lock changing(change_mutex_);
    const int64_t now = clock_.now();
    Edit edit;
    Offsets ends;
    std::map<PartitionId, Extent> extents;
    for (const auto& [where, addition] : additions) {
        const PartitionId id{addition.topic->id, where.partition};
        auto grown = extent(id);
        if (!grown) {
            throw WriteRefused(where.topic, concat("topic ", where.topic, " has been deleted"));
        }
        for (const BatchBody& body : addition.batches) {
            const BatchHead head{.base = grown->end, .records = body.records(), .appended_at = now};
            const Offset last{number(head.base) + static_cast<int64_t>(head.records) - 1};
            const Bytes encoded = head.encode();
            edit.put(batch_key(id, last), encoded, body.bytes());
            grown->end = after(last);
            grown->fresh_bytes += std::ssize(encoded) + std::ssize(body.bytes());
        }
        put_extent(edit, id, *grown);
        extents.emplace(id, *grown);
        ends.emplace(where, grown->end);
    }
    files_.apply(edit, Durability::Synced);
    publish(extents);
    return ends;
}

void Log::trim(PartitionId id, Offset before) {
    const std::scoped_lock changing(change_mutex_);
    auto trimmed = extent(id);
    if (!trimmed || before <= trimmed->start) {
        return;
    }
    const Bytes to = batch_key(id, before);
    Edit edit;
    edit.discard(batch_key(id, trimmed->start), to);
    trimmed->start = before;
    put_extent(edit, id, *trimmed);
    // First, so that a reader which misses records also finds that the start has moved.
    publish({{id, *trimmed}});
    files_.apply(edit, Durability::Synced);
    files_.reclaim(partition_key('B', id), to);
}

void Log::rewrite(PartitionId id, std::span<const Rewrite> batches) {
    const std::scoped_lock changing(change_mutex_);
    const auto current = extent(id);
    Edit edit;
    for (const Rewrite& batch : batches) {
        if (!current || batch.last < current->start) {
            continue;
        }
        if (batch.head.records == 0) {
            edit.erase(batch_key(id, batch.last));
        } else {
            edit.put(batch_key(id, batch.last), batch.head.encode(), batch.body.bytes());
        }
    }
    files_.apply(edit, Durability::Eventual);
}

void Log::finish_compaction(PartitionId id, Offset to, int64_t compacted_bytes,
                            int64_t absorbed_bytes) {
    const std::scoped_lock changing(change_mutex_);
    auto current = extent(id);
    if (!current) {
        return;
    }
    current->compacted_to = to;
    current->compacted_bytes = compacted_bytes;
    current->fresh_bytes -= absorbed_bytes;
    Edit edit;
    put_extent(edit, id, *current);
    files_.apply(edit, Durability::Eventual);
    publish({{id, *current}});
}

}  // namespace weir::embedded
