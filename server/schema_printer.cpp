#include "server/schema_printer.h"

#include <numeric>
#include <vector>

#include "core/error.h"
#include "core/json_text.h"
#include "core/log.h"
#include "formats/schema_format.h"

namespace weir {

std::optional<std::string> SchemaPrinter::text(std::string_view format, BytesView bytes) {
    const std::optional<int32_t> id = framed_schema_id(bytes);
    // The eight bytes of a small BIGINT name the id 0, which no registry gives out.
    if (registry_ == nullptr || !id || *id <= 0) {
        return std::nullopt;
    }
    const std::pair key(format, *id);
    if (!readers_.contains(key)) {
        readers_.emplace(key, open(format, *id));
    }
    const Reader& reader = readers_.at(key);
    const Bytes padded = Bytes(bytes).append(decoder_padding, '\0');
    const auto read = [&](size_t size) -> std::optional<std::string> {
        Arena arena;
        std::vector<Value> row(reader.spec.columns.size());
        std::string json;
        try {
            if (!reader.decoder->decode({padded.data(), size}, row.data(), arena)) {
                return "null";
            }
        } catch (const DataError&) {
            return std::nullopt;
        }
        append_json(json, reader.spec.unwrapped ? row.front() : Value::structure(row), reader.type);
        return json;
    };
    if (!reader.decoder) {
        return std::nullopt;
    }
    // A decoder may ignore what follows its value, and that would hide a key's window.
    constexpr size_t window_size = 8;
    std::optional<std::string> whole = read(bytes.size());
    const bool has_tail = format != "PROTOBUF" && bytes.size() > window_size &&
                          read(bytes.size() - window_size) == whole;
    return has_tail ? std::nullopt : whole;
}

SchemaPrinter::Reader SchemaPrinter::open(std::string_view format, int32_t id) const {
    Reader reader{.spec = {.name = std::string(format)}};
    try {
        const std::shared_ptr<const Schema> schema = registry_->find(id);
        const SchemaFormat* own = find_schema_format(format);
        if (!schema || schema->type != own->schema_type()) {
            return reader;
        }
        reader.type = own->type_of(*schema, reader.spec);
        reader.spec.unwrapped = !reader.type.is(TypeId::Struct);
        if (reader.spec.unwrapped) {
            reader.spec.columns = {{"ROWVAL", reader.type}};
        } else {
            reader.spec.columns.assign(reader.type.fields().begin(), reader.type.fields().end());
        }
        std::vector<int> targets(reader.spec.columns.size());
        std::iota(targets.begin(), targets.end(), 0);
        reader.decoder = own->decoder(reader.spec, targets, registry_);
    } catch (const Error& error) {
        logging::warn("PRINT cannot read schema ", id, " as ", format, ": ", error.what());
    }
    return reader;
}

}  // namespace weir
