#include "runtime/bad_record.h"

#include "core/json_text.h"
#include "core/text.h"
#include "core/utf8.h"
#include "planner/plan.h"

namespace weir {
namespace {

/// A cause may quote a value of any size.
std::string shortened(std::string_view cause) {
    constexpr size_t longest = 2000;
    return concat(utf8::repair(cause.substr(0, longest)), cause.size() > longest ? "..." : "");
}

std::optional<Bytes> owned(std::optional<BytesView> bytes) {
    return bytes ? std::optional<Bytes>(*bytes) : std::nullopt;
}

std::optional<std::string> json_of(const Value* values, const std::vector<Type>& types) {
    if (values == nullptr) {
        return std::nullopt;
    }
    std::string json = "[";
    for (size_t i = 0; i < types.size(); ++i) {
        json += i == 0 ? "" : ",";
        append_json(json, values[i], types[i]);
    }
    return json + "]";
}

}  // namespace

BadRecord::Place BadRecord::Place::of(const SourceRecord& source) {
    return {std::string(source.from->name), std::string(source.from->topic), source.from->partition,
            source.record->offset, source.record->timestamp};
}

BadRecord::BadRecord(const BadRow& bad, bool keeps_data)
    : fault(bad.fault), cause(shortened(bad.cause)), sink(bad.sink) {
    const SourceRecord* source = bad.change.source;
    if (source != nullptr) {
        place = Place::of(*source);
    }
    if (!keeps_data) {
        return;
    }
    key_json = json_of(bad.change.key, bad.shape.key);
    row_json = json_of(bad.change.combined == 0 ? bad.change.row : nullptr, bad.shape.row);
    has_original = source != nullptr && source->from->has_contents;
    if (has_original) {
        key = owned(source->record->key);
        value = owned(source->record->value);
        headers.reserve(source->record->headers.size());
        for (const Header& header : source->record->headers) {
            headers.emplace_back(header.key, owned(header.value));
        }
    }
}

std::string BadRecord::describe() const {
    if (!place) {
        return cause;
    }
    return concat("source ", place->source, ", topic ", place->topic, ", partition ",
                  number(place->partition), ", offset ", number(place->offset), ": ", cause);
}

std::string_view name_of(Fault fault) {
    switch (fault) {
        case Fault::KeyDecoding:
        case Fault::ValueDecoding:
            return "decoding";
        case Fault::Timestamp:
            return "timestamp";
        case Fault::Evaluation:
            return "evaluation";
        case Fault::KeyEncoding:
        case Fault::ValueEncoding:
            return "encoding";
        case Fault::Refusal:
            break;
    }
    return "output";
}

}  // namespace weir
