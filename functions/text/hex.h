#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/bytes.h"

namespace weir::hex {

/// Two digits for each byte, in lower case.
std::string encode(BytesView data);
/// Nothing unless the text is pairs of digits, in either case.
std::optional<Bytes> decode(std::string_view text);

}  // namespace weir::hex
