#pragma once

#include <string_view>

#include "core/settings.h"

namespace weir::setting {

/// The registry's TLS settings are Java's `ssl.` ones after this.
inline constexpr std::string_view registry_prefix = "ksql.schema.registry.";

inline const Setting registry_url(
    SettingKind::Text,
    {.name = "ksql.schema.registry.url",
     .help = "The Schema Registry, as URLs with commas between. `AVRO`, `PROTOBUF` and `JSON_SR` "
             "need it. For https, it is followed by `ksql.schema.registry.ssl.*`."});

inline const Setting registry_credentials_source(
    SettingKind::Text,
    {.name = "ksql.schema.registry.basic.auth.credentials.source",
     .fallback = "url",
     .help = "Where the registry's user and password are: in its URL, in the setting "
             "`basic.auth.user.info`, or in Kafka's `sasl.jaas.config`.",
     .choices = "url|user_info|sasl_inherit"});

inline const Setting registry_user_info(SettingKind::Text,
                                        {.name = "ksql.schema.registry.basic.auth.user.info",
                                         .help = "`user:password` for the Schema Registry."});

inline const Setting assert_schema_timeout(
    SettingKind::Number, {.name = "ksql.assert.schema.default.timeout.ms",
                          .fallback = "1000",
                          .help = "How long `ASSERT SCHEMA` waits when it has no `TIMEOUT`.",
                          .scope = SettingScope::Query,
                          .maximum = 86'400'000});

}  // namespace weir::setting
