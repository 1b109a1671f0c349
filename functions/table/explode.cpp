#include "functions/families.h"
#include "functions/item_list.h"
#include "functions/registry.h"

namespace weir {
namespace {

/// Counts in binary over the elements that are not NULL, the last one changing fastest.
Row cube(Row columns, Arena& arena) {
    size_t combinations = 1;
    for (const Value column : columns) {
        combinations *= column.is_null() ? 1 : 2;
        check_result_items(combinations * columns.size());
    }
    ItemList rows(arena, combinations);
    for (size_t combination = 0; combination < combinations; ++combination) {
        ItemList row(arena, columns.size());
        size_t bit = combinations;
        for (const Value column : columns) {
            bit /= column.is_null() ? 1 : 2;
            row.add((combination & bit) != 0 ? column : Value());
        }
        rows.add(Value::array(row.items()));
    }
    return rows.items();
}

}  // namespace

void register_table_functions(Registry& registry) {
    registry.table("EXPLODE(array ARRAY<T>) -> T", "One row for each element of the array.",
                   [](Row array) { return array; });
    registry.table("CUBE_EXPLODE(columns ARRAY<T>) -> ARRAY<T>",
                   "One row for each different way to replace some of the elements by NULL.", cube);
}

}  // namespace weir
