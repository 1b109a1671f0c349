#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/settings.h"

namespace weir {

/// A warning, with the nearest declared name, if the setting means nothing to weir.
std::optional<std::string> unused_setting_warning(std::string_view name);

namespace setting {

inline const Setting data_dir(
    SettingKind::Text, {.name = "weir.data.dir",
                        .fallback = "./weir-data",
                        .help = "The folder that holds `state/` and, without Kafka, `log/`."});

inline const Setting state_dir(
    SettingKind::Text,
    {.name = "ksql.streams.state.dir",
     .help = "Another place for local state, which goes into `weir-<service id>` inside it. It can "
             "be deleted while the server is down, and is then rebuilt from the changelogs."});

inline const Setting node_id(
    SettingKind::Text,
    {.name = "weir.node.id",
     .help = "This server's name among those of its service: letters, digits, `.`, `_` and `-`. It "
             "must be unique, and the same after a restart. The default is made from the host's "
             "name and the state folder's path."});

inline const Setting advertised_listener(
    SettingKind::Text,
    {.name = "ksql.advertised.listener",
     .help = "The URL at which the other servers of its service reach this one. The default is the "
             "first listener, with the host's name in place of `0.0.0.0`."});

inline const Setting queries_file(
    SettingKind::Text,
    {.name = "ksql.queries.file",
     .help = "Headless mode: the server runs the statements in this file, and answers only "
             "requests about its own version and health."});

inline const Setting connect_url(
    SettingKind::Text,
    {.name = "ksql.connect.url",
     .help = "The Kafka Connect that statements about connectors go to. For basic authentication, "
             "write `user:password@` before the host."});

inline const Setting connect_timeout(SettingKind::Number,
                                     {.name = "ksql.connect.request.timeout.ms",
                                      .fallback = "30000",
                                      .help = "How long a call to Kafka Connect may take.",
                                      .minimum = 1,
                                      .maximum = 3'600'000});

inline const Setting skipped_commands(
    SettingKind::Text,
    {.name = "weir.commands.skip",
     .help = "Offsets in the command topic, with commas between, whose statements are passed over. "
             "It is the way past a record that keeps the server from starting. Give every server "
             "of a service the same list."});

inline const Setting command_timeout(
    SettingKind::Number,
    {.name = "ksql.server.command.response.timeout.ms",
     .fallback = "5000",
     .help = "How long a request waits for this server to reach its `commandSequenceNumber`.",
     .maximum = 3'600'000});

inline const Setting max_persistent_queries(
    SettingKind::Number, {.name = "ksql.query.persistent.active.limit",
                          .fallback = "2147483647",
                          .help = "The most persistent queries that may exist at once."});

inline const Setting max_push_queries(
    SettingKind::Number,
    {.name = "ksql.max.concurrent.push.queries",
     .fallback = "10000",
     .help = "The most push queries that this server runs at once. Unless it is set, it is also at "
             "most four for each MiB of `weir.memory.limit`."});

inline const Setting variable_substitution(
    SettingKind::Flag, {.name = "ksql.variable.substitution.enable",
                        .fallback = "true",
                        .help = "Whether `${name}` in a statement stands for a variable.",
                        .scope = SettingScope::Query});

inline const Setting assert_topic_timeout(
    SettingKind::Number, {.name = "ksql.assert.topic.default.timeout.ms",
                          .fallback = "1000",
                          .help = "How long `ASSERT TOPIC` waits when it has no `TIMEOUT`.",
                          .scope = SettingScope::Query,
                          .maximum = 86'400'000});

}  // namespace setting
}  // namespace weir
