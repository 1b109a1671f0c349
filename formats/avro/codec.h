#pragma once

#include <memory>
#include <span>

#include "formats/avro/schema.h"
#include "formats/format.h"

// The parts of the AVRO format. Each does what SchemaFormat says of the call that it serves.
namespace weir::avro {

std::unique_ptr<Decoder> make_reader(const Schema& writer, const FormatSpec& spec,
                                     std::span<const int> targets);
std::unique_ptr<Encoder> make_writer(const Schema& schema, const FormatSpec& spec);

/// Leaves out fields that SQL has no type for, such as those through which a record holds itself.
Type sql_type(const Node& root);

/// Throws Error for a name or a type that Avro cannot have.
std::string schema_text(const FormatSpec& spec);

}  // namespace weir::avro
