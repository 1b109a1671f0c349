#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "formats/format.h"

namespace weir {

/// A format whose schemas are in a Schema Registry. Each key or value is Confluent's frame, which
/// is a zero byte and the schema's id in four big-endian bytes, and then a body. This class reads
/// and writes the frame, and keeps a body decoder for each writer schema that it meets. A subclass
/// sees only bodies, and does no I/O. Protobuf's message indexes are part of its body.
///
/// Its traits list the options "SCHEMA_ID", which only the planner reads, and "SCHEMA_FULL_NAME",
/// which names the schema in `schema_of` and may choose a part of one in the other calls.
class SchemaFormat : public Format {
public:
    /// `schema_type` is the registry's word: "AVRO", "PROTOBUF" or "JSON".
    SchemaFormat(FormatTraits traits, std::string_view schema_type)
        : Format(std::move(traits)), schema_type_(schema_type) {}

    std::string_view schema_type() const { return schema_type_; }

    /// The schema that ksqlDB registers for the spec's columns. The spec is valid and has columns.
    virtual Schema schema_of(const FormatSpec& spec) const = 0;

    /// The SQL type of a whole key or value: a STRUCT for a record, a message or an object, with
    /// names as the schema spells them. The planner makes columns of it, and sets their case. Of
    /// the spec, only `is_key` and `options` are set. Throws Error for a schema that cannot be
    /// parsed, or that SQL has no type for.
    virtual Type type_of(const Schema& schema, const FormatSpec& spec) const = 0;

    /// Reads bodies that were written with `writer`, which is of this format's type but may be any
    /// version, or unrelated to the columns. A field fills the column of exactly its name, or else
    /// the column that is its name in upper case. Other fields are skipped, and other columns stay
    /// NULL. `writer`, `spec` and `targets` outlive the decoder. If this throws Error, each record
    /// of that schema is a bad record with its message.
    virtual std::unique_ptr<Decoder> body_decoder(const Schema& writer, const FormatSpec& spec,
                                                  std::span<const int> targets) const = 0;

    /// Writes bodies in `schema`, which is `spec.schema` or else `schema_of(spec)`. Columns meet
    /// fields as above, and neither argument outlives the call. Throws Error if the columns cannot
    /// be written in that schema, which is how the planner checks a SCHEMA_ID.
    virtual std::unique_ptr<Encoder> body_encoder(const Schema& schema,
                                                  const FormatSpec& spec) const = 0;

    std::unique_ptr<Decoder> decoder(const FormatSpec& spec, std::span<const int> targets,
                                     WriterSchemas* schemas) const final;
    std::unique_ptr<Encoder> encoder(const FormatSpec& spec) const final;

private:
    std::string_view schema_type_;
};

/// Null for a format that uses no registry. Throws as `find_format` does.
const SchemaFormat* find_schema_format(std::string_view name);

inline constexpr size_t schema_frame_size = 5;

/// None if the bytes do not start with a frame.
std::optional<int32_t> framed_schema_id(BytesView bytes);

}  // namespace weir
