#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/change.h"

namespace weir {

namespace plan {
struct Shape;
}

enum class Fault : uint8_t {
    KeyDecoding,
    ValueDecoding,
    Timestamp,
    Evaluation,
    KeyEncoding,
    ValueEncoding,
    /// A topic would refuse the record: the sink, a repartition or a changelog.
    Refusal,
};

/// A change that an operator cannot deal with. It owns nothing.
struct BadRow {
    Fault fault = Fault::Evaluation;
    std::string_view cause;
    const Change& change;
    /// Of the change.
    const plan::Shape& shape;
    /// The topic that it was to be written to, if any.
    std::string_view sink;
};

}  // namespace weir
