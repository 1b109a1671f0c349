#pragma once

// Each of these declares the functions of one file in scalar/, aggregate/ or table/.
namespace weir {

class Registry;

void register_array_functions(Registry& registry);
void register_bytes_functions(Registry& registry);
void register_conditional_functions(Registry& registry);
void register_datetime_functions(Registry& registry);
void register_json_functions(Registry& registry);
void register_lambda_functions(Registry& registry);
void register_map_functions(Registry& registry);
void register_mask_functions(Registry& registry);
void register_math_functions(Registry& registry);
void register_regex_functions(Registry& registry);
void register_rounding_functions(Registry& registry);
void register_string_functions(Registry& registry);
void register_url_functions(Registry& registry);

void register_by_offset_aggregates(Registry& registry);
void register_collecting_aggregates(Registry& registry);
void register_count_distinct(Registry& registry);
void register_ranking_aggregates(Registry& registry);
void register_statistics_aggregates(Registry& registry);
void register_total_aggregates(Registry& registry);

void register_table_functions(Registry& registry);

}  // namespace weir
