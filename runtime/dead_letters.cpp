#include "runtime/dead_letters.h"

#include <bit>
#include <deque>
#include <utility>

#include "broker/limits.h"
#include "core/text.h"

namespace weir {

DeadLetters::DeadLetters(std::string query_id, const std::string& topic, const OutputLimits& limits,
                         Writer& writer, Partition own)
    : query_id_(std::move(query_id)),
      limits_(limits.dead_letters),
      partition_{number(own) % limits.dead_letter_partitions},
      buffer_(writer, topic, limits.dead_letter_partitions) {}

void DeadLetters::add(const BadRow& bad) {
    const SourceRecord* source = bad.change.source;
    if (source == nullptr) {
        results_.emplace_back(bad, true);
        return;
    }
    originals_.try_emplace({source->from->name, source->from->partition, source->record->offset,
                            std::bit_cast<uintptr_t>(source)},
                           bad, true);
}

std::vector<BadRecord> DeadLetters::send(int64_t now) {
    std::vector<BadRecord> letters = std::exchange(results_, {});
    letters.reserve(letters.size() + originals_.size());
    for (auto& [place, letter] : originals_) {
        letters.push_back(std::move(letter));
    }
    originals_.clear();
    for (const BadRecord& letter : letters) {
        write(letter, now);
    }
    if (!letters.empty()) {
        buffer_.send();
    }
    return letters;
}

void DeadLetters::write(const BadRecord& bad, int64_t now) {
    std::vector<Header> headers(bad.headers.size());
    for (size_t i = 0; i < headers.size(); ++i) {
        headers[i] = {bad.headers[i].first, bad.headers[i].second};
    }
    std::deque<std::string> texts;
    const auto add = [&](std::string_view name, const auto& value) {
        headers.push_back({name, texts.emplace_back(concat(value))});
    };
    add("weir.error.query", query_id_);
    if (bad.place) {
        add("weir.error.source", bad.place->source);
        add("weir.error.topic", bad.place->topic);
        add("weir.error.partition", number(bad.place->partition));
        add("weir.error.offset", number(bad.place->offset));
        add("weir.error.timestamp", bad.place->timestamp);
    }
    add("weir.error.kind", name_of(bad.fault));
    add("weir.error.cause", bad.cause);
    const size_t cause = headers.size() - 1;
    add("weir.error.contents", bad.has_original ? "record" : "row");

    // The record's own timestamp may be what is wrong with it.
    Record record{.key = bad.has_original ? bad.key : bad.key_json,
                  .value = bad.has_original ? bad.value : bad.row_json,
                  .timestamp = now,
                  .headers = headers};
    const std::string stand_in = bad.describe();
    const auto fits = [&] {
        if (limits_.needs_key && !record.key) {
            record.key = stand_in;
        }
        return payload_bytes(record) <= limits_.record_bytes;
    };
    if (!fits()) {
        headers.back().value = "none";
        record = {.timestamp = now, .headers = std::span(headers).subspan(bad.headers.size())};
    }
    if (!fits()) {
        constexpr size_t shortest_cause = 100;
        headers[cause].value = std::string_view(bad.cause).substr(0, shortest_cause);
    }
    buffer_.add(partition_, record);
}

}  // namespace weir
