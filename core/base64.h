#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/bytes.h"

namespace weir::base64 {

/// The standard alphabet, with padding and without line breaks.
void append(std::string& out, BytesView data);
std::string encode(BytesView data);

/// Padding may be left out. Nothing if the text is not base64.
std::optional<Bytes> decode(std::string_view text);
/// As `decode`, but skips line breaks and all else outside the alphabet, as MIME does.
std::optional<Bytes> decode_mime(std::string_view text);

}  // namespace weir::base64
