#include <array>
#include <map>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/text.h"
#include "formats/builtin.h"
#include "formats/protobuf/message_reader.h"
#include "formats/protobuf/message_writer.h"
#include "formats/protobuf/schema.h"
#include "formats/schema_format.h"

// PROTOBUF and PROTOBUF_NOSR. The second has no frame and no message indexes, and its schema is
// always the one that the columns imply.
namespace weir {
namespace {

using protobuf::MessageReader;
using protobuf::Nullable;
using File = std::unique_ptr<const protobuf::Schema>;

constexpr auto nullable_option = "PROTOBUF_NULLABLE_REPRESENTATION";
constexpr auto full_name_option = "SCHEMA_FULL_NAME";
/// The indexes that Confluent writes as a single zero.
constexpr std::array<int64_t, 1> first_message = {0};

std::string option(const FormatSpec& spec, const char* name) {
    const auto found = spec.options.find(name);
    return found == spec.options.end() ? "" : found->second;
}

Nullable nullable_of(const FormatSpec& spec) {
    if (!spec.options.contains(nullable_option)) {
        return Nullable::Never;
    }
    const std::string word = option(spec, nullable_option);
    if (equals_ignoring_case(word, "OPTIONAL")) {
        return Nullable::Optional;
    }
    if (equals_ignoring_case(word, "WRAPPER")) {
        return Nullable::Wrapper;
    }
    throw Error(concat(spec.is_key ? "KEY_" : "VALUE_", nullable_option,
                       " is 'OPTIONAL' or 'WRAPPER', and not '", word, "'."));
}

/// Throws Error for a spec that is not valid.
Schema implied_schema(const FormatSpec& spec) {
    return {.type = "PROTOBUF",
            .text = protobuf::schema_text(spec.columns, option(spec, full_name_option),
                                          nullable_of(spec))};
}

File parsed(const Schema& schema) {
    std::map<std::string, std::string> imports;
    for (const Schema::Reference& reference : schema.references) {
        imports.emplace(reference.name, reference.text);
    }
    return std::make_unique<const protobuf::Schema>(schema.text, imports);
}

/// Reads a message that nothing precedes.
class BareProtobufDecoder final : public Decoder {
public:
    BareProtobufDecoder(const FormatSpec& spec, std::span<const int> targets)
        : file_(parsed(implied_schema(spec))),
          reader_(file_->message_at(first_message), spec.columns, targets) {}

    bool decode(BytesView bytes, Value* row, Arena& arena) override {
        reader_.read(bytes, row, arena);
        return true;
    }

private:
    File file_;
    MessageReader reader_;
};

/// Reads the indexes that say which message of the file follows, and then that message.
class IndexedDecoder final : public Decoder {
public:
    IndexedDecoder(const Schema& writer, const FormatSpec& spec, std::span<const int> targets)
        : file_(parsed(writer)), columns_(spec.columns), targets_(targets) {}

    bool decode(BytesView bytes, Value* row, Arena& arena) override {
        if (first_ != nullptr && bytes.starts_with('\0')) {
            first_->read(bytes.substr(1), row, arena);
            return true;
        }
        const BytesView body = read_indexes(bytes);
        reader_for(file_->message_at(indexes_)).read(body, row, arena);
        return true;
    }

private:
    /// A count and that many indexes, all in zigzag form. Returns what follows them.
    BytesView read_indexes(BytesView bytes) {
        const char* position = bytes.data();
        const char* const end = position + bytes.size();
        const auto next = [&] {
            uint64_t bits = 0;
            position = protobuf::read_varint(position, bits);
            if (position > end) {
                protobuf::malformed("it ends inside its message indexes");
            }
            return from_zigzag(bits);
        };
        indexes_.clear();
        const int64_t count = next();
        for (int64_t i = 0; i < count; ++i) {
            indexes_.push_back(next());
        }
        if (count == 0) {
            indexes_.push_back(0);
        }
        return {position, end};
    }

    MessageReader& reader_for(const protobuf::Message& message) {
        MessageReader& reader =
            readers_.try_emplace(&message, message, columns_, targets_).first->second;
        if (&message == &file_->message_at(first_message)) {
            first_ = &reader;
        }
        return reader;
    }

    File file_;
    std::span<const Field> columns_;
    std::span<const int> targets_;
    std::map<const protobuf::Message*, MessageReader> readers_;
    MessageReader* first_ = nullptr;
    std::vector<int64_t> indexes_;
};

class MessageEncoder final : public Encoder {
public:
    MessageEncoder(const Schema& schema, const FormatSpec& spec, bool has_indexes)
        : file_(parsed(schema)),
          indexes_(file_->indexes_of(option(spec, full_name_option))),
          writer_(file_->message_at(indexes_), spec.columns) {
        if (has_indexes && indexes_ == std::vector<int64_t>{0}) {
            prefix_ += '\0';
        } else if (has_indexes) {
            put_signed(prefix_, std::ssize(indexes_));
            for (const int64_t index : indexes_) {
                put_signed(prefix_, index);
            }
        }
    }

    bool encode(Row row, Bytes& out) override {
        if (scratch_.used() > 0) {
            scratch_.reset();
        }
        out += prefix_;
        writer_.write(row, out, scratch_);
        return true;
    }

private:
    File file_;
    std::vector<int64_t> indexes_;
    protobuf::MessageWriter writer_;
    Bytes prefix_;
    Arena scratch_;
};

class ProtobufFormat final : public SchemaFormat {
public:
    ProtobufFormat()
        : SchemaFormat({.name = "PROTOBUF",
                        .wraps = true,
                        .options = {"SCHEMA_ID", full_name_option, nullable_option}},
                       "PROTOBUF") {}

    Schema schema_of(const FormatSpec& spec) const override { return implied_schema(spec); }

    Type type_of(const Schema& schema, const FormatSpec& spec) const override {
        const File file = parsed(schema);
        const std::vector<int64_t> indexes = file->indexes_of(option(spec, full_name_option));
        return Type::structure(protobuf::columns_of(file->message_at(indexes)));
    }

    std::unique_ptr<Decoder> body_decoder(const Schema& writer, const FormatSpec& spec,
                                          std::span<const int> targets) const override {
        return std::make_unique<IndexedDecoder>(writer, spec, targets);
    }

    std::unique_ptr<Encoder> body_encoder(const Schema& schema,
                                          const FormatSpec& spec) const override {
        return std::make_unique<MessageEncoder>(schema, spec, true);
    }

private:
    void check(const FormatSpec& spec) const override { implied_schema(spec); }
};

class ProtobufNosrFormat final : public Format {
public:
    ProtobufNosrFormat()
        : Format({.name = "PROTOBUF_NOSR",
                  .wraps = true,
                  .options = {full_name_option, nullable_option}}) {}

    std::unique_ptr<Decoder> decoder(const FormatSpec& spec, std::span<const int> targets,
                                     WriterSchemas* /*schemas*/) const override {
        return std::make_unique<BareProtobufDecoder>(spec, targets);
    }

    std::unique_ptr<Encoder> encoder(const FormatSpec& spec) const override {
        return std::make_unique<MessageEncoder>(implied_schema(spec), spec, false);
    }

private:
    void check(const FormatSpec& spec) const override { implied_schema(spec); }
};

}  // namespace

const Format& protobuf_format() {
    static const ProtobufFormat format;
    return format;
}

const Format& protobuf_nosr_format() {
    static const ProtobufNosrFormat format;
    return format;
}

}  // namespace weir
