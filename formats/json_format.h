#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "formats/format.h"

namespace weir {

enum class JsonDialect : uint8_t {
    Plain,
    /// As Kafka Connect sees JSON under a schema: a map may also be an array of objects with `key`
    /// and `value`, and a struct may stand for a union.
    Connect,
};

/// The JSON format's decoder.
std::unique_ptr<Decoder> json_decoder(const FormatSpec& spec, std::span<const int> targets,
                                      JsonDialect dialect);

}  // namespace weir
