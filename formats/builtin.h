#pragma once

#include "formats/format.h"

// Each format has a file of its own, and a line in format.cpp.
namespace weir {

const Format& avro_format();
const Format& delimited_format();
const Format& json_format();
const Format& json_sr_format();
const Format& kafka_format();
const Format& none_format();
const Format& protobuf_format();
const Format& protobuf_nosr_format();

}  // namespace weir
