#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/arena.h"

namespace weir {

/// A JSON value whose numbers keep the text they were written with.
struct JsonNode {
    enum class Kind : uint8_t { Null, Boolean, Number, String, Array, Object };

    Kind kind = Kind::Null;
    /// Its name in the object that holds it.
    std::string_view key;
    /// A scalar as it was written, or a string's content.
    std::string_view text;
    std::span<const JsonNode> children;
};

/// Reads the first value, into the arena, and leaves in `text` what follows it. Nothing if it is
/// not valid, or is nested more than 500 deep.
std::optional<JsonNode> take_json(std::string_view& text, Arena& arena);

/// The members with one of each key: the last value, in the first place. Works in place.
std::span<JsonNode> without_repeated_keys(std::span<JsonNode> members);

/// Without spaces.
void append_json_node(std::string& out, const JsonNode& node);

}  // namespace weir
