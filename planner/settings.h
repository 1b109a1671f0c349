#pragma once

#include "core/settings.h"

namespace weir::setting {

inline const Setting default_key_format(
    SettingKind::Text, {.name = "ksql.persistence.default.format.key",
                        .fallback = "KAFKA",
                        .help = "The key format of a stream or table that names none.",
                        .scope = SettingScope::Query});

inline const Setting default_value_format(
    SettingKind::Text, {.name = "ksql.persistence.default.format.value",
                        .help = "The value format of a stream or table that names none.",
                        .scope = SettingScope::Query});

inline const Setting wrap_single_values(
    SettingKind::Flag,
    {.name = "ksql.persistence.wrap.single.values",
     .fallback = "true",
     .help = "Whether a value of one column is written inside an object, in formats that can do "
             "either. `WRAP_SINGLE_VALUE` overrides it.",
     .scope = SettingScope::Query});

inline const Setting output_topic_prefix(
    SettingKind::Text,
    {.name = "ksql.output.topic.name.prefix",
     .help = "Put before a sink's name to name its topic, where `KAFKA_TOPIC` is not given.",
     .scope = SettingScope::Query});

inline const Setting create_or_replace(
    SettingKind::Flag, {.name = "ksql.create.or.replace.enabled",
                        .fallback = "true",
                        .help = "Whether `CREATE OR REPLACE` may replace a stream or table.",
                        .scope = SettingScope::Query});

inline const Setting insert_values(SettingKind::Flag,
                                   {.name = "ksql.insert.into.values.enabled",
                                    .fallback = "true",
                                    .help = "Whether `INSERT INTO ... VALUES` is allowed."});

inline const Setting source_table_materialization(
    SettingKind::Flag,
    {.name = "ksql.source.table.materialization.enabled",
     .fallback = "true",
     .help = "Whether a `SOURCE` table keeps its rows, so that pull queries can read it.",
     .scope = SettingScope::Query});

inline const Setting pull_queries(SettingKind::Flag, {.name = "ksql.pull.queries.enable",
                                                      .fallback = "true",
                                                      .help = "Whether pull queries are allowed."});

inline const Setting pull_table_scan(SettingKind::Flag,
                                     {.name = "ksql.query.pull.table.scan.enabled",
                                      .fallback = "true",
                                      .help = "Whether a pull query may read a whole table.",
                                      .scope = SettingScope::Query});

inline const Setting pull_range_scan(
    SettingKind::Flag,
    {.name = "ksql.query.pull.range.scan.enabled",
     .fallback = "true",
     .help = "Whether a pull query may read a range of keys where table scans are forbidden.",
     .scope = SettingScope::Query});

inline const Setting pull_stream(SettingKind::Flag,
                                 {.name = "ksql.query.pull.stream.enabled",
                                  .fallback = "true",
                                  .help = "Whether a pull query may read a stream.",
                                  .scope = SettingScope::Query});

inline const Setting pull_limit_clause(SettingKind::Flag,
                                       {.name = "ksql.query.pull.limit.clause.enabled",
                                        .fallback = "true",
                                        .help = "Whether a pull query may have a `LIMIT`.",
                                        .scope = SettingScope::Query});

}  // namespace weir::setting
