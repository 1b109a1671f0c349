#include "core/text.h"
#include "tests/fuzz/round_trip.h"

namespace weir {

void fuzz(std::string_view input) {
    const Type inner = Type::structure({{"X", TypeId::Date}, {"Y", TypeId::Bytes}});
    // One decoder reads every line, since it predicts each record from the one before.
    RoundTrip records({.name = "JSON",
                       .columns = {{"S", TypeId::String},
                                   {"I", TypeId::Integer},
                                   {"D", TypeId::Double},
                                   {"N", Type::decimal(6, 2)},
                                   {"B", TypeId::Boolean},
                                   {"A", Type::array(inner)},
                                   {"M", Type::map(TypeId::String, TypeId::Bigint)}}});
    for (const std::string_view line : split(input, '\n')) {
        records.check(line);
    }
}

}  // namespace weir
