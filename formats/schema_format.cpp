#include "formats/schema_format.h"

#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/error.h"
#include "core/text.h"

namespace weir {
namespace {

/// For a writer schema that the columns cannot be read from.
class Refusal final : public Decoder {
public:
    explicit Refusal(std::string cause) : cause_(std::move(cause)) {}

    bool decode(BytesView /*bytes*/, Value* /*row*/, Arena& /*arena*/) override {
        throw DataError(cause_);
    }

private:
    std::string cause_;
};

class FrameDecoder final : public Decoder {
public:
    FrameDecoder(const SchemaFormat& format, FormatSpec spec, std::span<const int> targets,
                 WriterSchemas* schemas)
        : format_(format),
          spec_(std::move(spec)),
          targets_(targets.begin(), targets.end()),
          schemas_(schemas) {}

    bool decode(BytesView bytes, Value* row, Arena& arena) override {
        const std::optional<int32_t> id = framed_schema_id(bytes);
        if (!id) {
            throw DataError(concat("the ", spec_.is_key ? "key" : "value", " is not ", spec_.name,
                                   ": it does not start with a zero byte and a schema id"));
        }
        if (last_ == nullptr || *id != last_id_) {
            last_ = &reader_for(*id);
            last_id_ = *id;
        }
        return last_->decode(bytes.substr(schema_frame_size), row, arena);
    }

private:
    struct Reader {
        std::shared_ptr<const Schema> schema;
        std::unique_ptr<Decoder> body;
    };

    Decoder& reader_for(int32_t id) {
        if (const auto known = readers_.find(id); known != readers_.end()) {
            return *known->second.body;
        }
        Reader reader{.schema = schemas_ != nullptr ? schemas_->find(id) : nullptr};
        if (!reader.schema) {
            throw DataError(concat("the Schema Registry has no schema with the id ", id));
        }
        reader.body = compile(id, *reader.schema);
        return *readers_.emplace(id, std::move(reader)).first->second.body;
    }

    std::unique_ptr<Decoder> compile(int32_t id, const Schema& writer) const {
        if (writer.type != format_.schema_type()) {
            return std::make_unique<Refusal>(concat("schema ", id, " is of the type ", writer.type,
                                                    ", and the format is ", spec_.name));
        }
        try {
            return format_.body_decoder(writer, spec_, targets_);
        } catch (const Error& error) {
            return std::make_unique<Refusal>(concat("schema ", id, ": ", error.what()));
        }
    }

    const SchemaFormat& format_;
    FormatSpec spec_;
    std::vector<int> targets_;
    WriterSchemas* schemas_;
    absl::flat_hash_map<int32_t, Reader> readers_;
    Decoder* last_ = nullptr;
    int32_t last_id_ = 0;
};

class FrameEncoder final : public Encoder {
public:
    FrameEncoder(int32_t id, std::unique_ptr<Encoder> body)
        : frame_(schema_frame_size, '\0'), body_(std::move(body)) {
        for (size_t i = 1; i < schema_frame_size; ++i) {
            frame_[i] = static_cast<char>(static_cast<uint32_t>(id) >> (8 * (4 - i)));
        }
    }

    bool encode(Row row, Bytes& out) override {
        const size_t start = out.size();
        out += frame_;
        if (body_->encode(row, out)) {
            return true;
        }
        out.resize(start);
        return false;
    }

private:
    Bytes frame_;
    std::unique_ptr<Encoder> body_;
};

}  // namespace

std::unique_ptr<Decoder> SchemaFormat::decoder(const FormatSpec& spec, std::span<const int> targets,
                                               WriterSchemas* schemas) const {
    return std::make_unique<FrameDecoder>(*this, spec, targets, schemas);
}

std::unique_ptr<Encoder> SchemaFormat::encoder(const FormatSpec& spec) const {
    return std::make_unique<FrameEncoder>(
        spec.schema_id,
        spec.schema ? body_encoder(*spec.schema, spec) : body_encoder(schema_of(spec), spec));
}

const SchemaFormat* find_schema_format(std::string_view name) {
    return dynamic_cast<const SchemaFormat*>(&find_format(name));
}

std::optional<int32_t> framed_schema_id(BytesView bytes) {
    if (bytes.size() < schema_frame_size || bytes.front() != 0) {
        return std::nullopt;
    }
    const auto byte = [&](size_t i) { return uint32_t{static_cast<uint8_t>(bytes[i])}; };
    return static_cast<int32_t>(byte(1) << 24U | byte(2) << 16U | byte(3) << 8U | byte(4));
}

}  // namespace weir
