#include "tests/fuzz/round_trip.h"

namespace weir {

void fuzz(std::string_view input) {
    const std::vector<std::vector<Field>> schemas{
        {{"A", TypeId::String}, {"B", TypeId::String}},
        {{"A", TypeId::Integer}, {"B", TypeId::Double}, {"C", Type::decimal(6, 2)}},
        {{"A", TypeId::Boolean}, {"B", TypeId::Bytes}, {"C", TypeId::Bigint}},
        {{"A", TypeId::Date}, {"B", TypeId::Time}, {"C", TypeId::Timestamp}},
    };
    for (const std::vector<Field>& columns : schemas) {
        for (const char* delimiter : {",", "TAB"}) {
            RoundTrip(
                {.name = "DELIMITED", .columns = columns, .options = {{"DELIMITER", delimiter}}})
                .check(input);
        }
    }
}

}  // namespace weir
