#pragma once

#include "core/settings.h"

namespace weir::setting {

inline const Setting threads(
    SettingKind::Number,
    {.name = "ksql.streams.num.stream.threads",
     .fallback = "0",
     .help = "The workers that run all queries. 0 means one for each core, up to eight, and at "
             "most one for each 64 MiB of `weir.memory.limit`. Set for a "
             "query, it is the most workers that the query uses.",
     .scope = SettingScope::Query,
     .maximum = 1024});

inline const Setting commit_interval(
    SettingKind::Number,
    {.name = "ksql.streams.commit.interval.ms",
     .fallback = "100",
     .help = "How long results wait for their commit. Unless it is set, a query that is catching "
             "up commits once a second.",
     .scope = SettingScope::Query,
     .maximum = 300'000});

inline const Setting transaction_timeout(
    SettingKind::Number,
    {.name = "ksql.streams.producer.transaction.timeout.ms",
     .fallback = "10000",
     .help = "How long Kafka keeps the transaction of a server that has gone, and so the longest "
             "that it holds up readers. It is at least three commit intervals.",
     .minimum = 1000,
     .maximum = 900'000});

inline const Setting cache_bytes(
    SettingKind::Number,
    {.name = "ksql.streams.cache.max.bytes.buffering",
     .fallback = "10000000",
     .help = "The memory in which a query merges updates to the same key between commits. With 0, "
             "every update is emitted.",
     .scope = SettingScope::Query});

inline const Setting offset_reset(
    SettingKind::Text,
    {.name = "ksql.streams.auto.offset.reset",
     .help = "Where a new query starts: `earliest` or `latest`. Unless it is set, streams are read "
             "from the latest offset and tables from the earliest.",
     .scope = SettingScope::Query,
     .choices = "earliest|latest"});

inline const Setting processing_guarantee(
    SettingKind::Text,
    {.name = "ksql.streams.processing.guarantee",
     .fallback = "exactly_once_v2",
     .help = "`at_least_once` runs a server without transactions. A query can ask for less than "
             "its server gives, and still gets the server's guarantee, but not for more.",
     .scope = SettingScope::Query,
     .choices = "exactly_once_v2|exactly_once|at_least_once"});

inline const Setting idle_timeout(
    SettingKind::Number,
    {.name = "weir.partition.idle.timeout.ms",
     .fallback = "10000",
     .help = "How long a partition that is read to its end may bring no row before it stops "
             "holding windows open.",
     .scope = SettingScope::Query});

inline const Setting future_tolerance(
    SettingKind::Number,
    {.name = "weir.timestamp.future.tolerance.ms",
     .fallback = "3600000",
     .help = "How far ahead of the clock a record's time may be, in a query with a window or a "
             "join of streams. A later one is a bad record, since it would make other rows late.",
     .scope = SettingScope::Query});

inline const Setting processing_log_creates_topic(
    SettingKind::Flag,
    {.name = "ksql.logging.processing.topic.auto.create",
     .fallback = "false",
     .help = "Whether the server creates the processing log's topic, and writes to it."});

inline const Setting processing_log_topic(
    SettingKind::Text,
    {.name = "ksql.logging.processing.topic.name",
     .help = "The processing log's topic. The default is the service id and `ksql_processing_log`. "
             "Setting it turns the log on."});

inline const Setting processing_log_partitions(
    SettingKind::Number, {.name = "ksql.logging.processing.topic.partitions",
                          .fallback = "1",
                          .help = "The partitions with which that topic is created.",
                          .minimum = 1,
                          .maximum = 100'000});

inline const Setting processing_log_replicas(
    SettingKind::Number, {.name = "ksql.logging.processing.topic.replication.factor",
                          .fallback = "1",
                          .help = "The replicas with which that topic is created.",
                          .minimum = 1,
                          .maximum = 32'767});

inline const Setting processing_log_creates_stream(
    SettingKind::Flag,
    {.name = "ksql.logging.processing.stream.auto.create",
     .fallback = "false",
     .help = "Whether the server creates a stream over the processing log, and its topic."});

inline const Setting processing_log_stream(SettingKind::Text,
                                           {.name = "ksql.logging.processing.stream.name",
                                            .fallback = "KSQL_PROCESSING_LOG",
                                            .help = "The name of that stream."});

inline const Setting processing_log_includes_rows(
    SettingKind::Flag, {.name = "ksql.logging.processing.rows.include",
                        .fallback = "false",
                        .help = "Whether the processing log holds the bad records' data."});

inline const Setting topic_prefix(
    SettingKind::Text,
    {.name = "weir.internal.prefix",
     .help = "What internal topics, groups and transactional ids start with. The default is "
             "`_weir-` and the service id."});

inline const Setting internal_replicas(
    SettingKind::Number,
    {.name = "ksql.streams.replication.factor",
     .fallback = "-1",
     .help = "The replicas of changelog, repartition and slot topics. -1 is the broker's default.",
     .minimum = -1,
     .maximum = 32'767});

inline const Setting standby_replicas(
    SettingKind::Number,
    {.name = "ksql.streams.num.standby.replicas",
     .fallback = "0",
     .help = "How many other servers keep a warm copy of each task's state. A query can ask for "
             "more than its server gives.",
     .scope = SettingScope::Query,
     .maximum = 7});

inline const Setting pull_wait(
    SettingKind::Number,
    {.name = "weir.pull.wait.ms",
     .fallback = "10000",
     .help = "How long a pull query waits for a part of its table that is restoring or changing "
             "servers, or for the Schema Registry, before it says so.",
     .scope = SettingScope::Query,
     .maximum = 600'000});

inline const Setting slots(
    SettingKind::Number,
    {.name = "weir.slots",
     .fallback = "24",
     .help = "The units in which tasks are spread over servers. Read when a service first starts.",
     .minimum = 1,
     .maximum = 1024});

}  // namespace weir::setting
