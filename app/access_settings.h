#pragma once

#include "core/settings.h"

namespace weir::setting {

inline const Setting authentication_method(
    SettingKind::Text,
    {.name = "authentication.method",
     .fallback = "none",
     .help = "With `basic`, requests need a name and password from `weir.authentication.file`.",
     .choices = "none|basic"});

inline const Setting authentication_file(
    SettingKind::Text,
    {.name = "weir.authentication.file",
     .help = "The users, with their hashed passwords and roles, as `weir user add` or `htpasswd "
             "-B` writes them. A change counts within a second."});

inline const Setting authentication_roles(
    SettingKind::Text,
    {.name = "authentication.roles",
     .fallback = "admin",
     .help = "The roles that may do everything, with commas between, or `**` for any. A user with "
             "the role `read-only` may always read, and never more."});

inline const Setting authentication_realm(
    SettingKind::Text, {.name = "authentication.realm",
                        .fallback = "weir",
                        .help = "The name under which a password is asked for."});

inline const Setting authentication_skip_paths(
    SettingKind::Text,
    {.name = "authentication.skip.paths",
     .fallback = "/healthcheck",
     .help =
         "Paths on which anyone is a read-only user, with commas between. One may end in `*`."});

inline const Setting client_authentication(
    SettingKind::Text,
    {.name = "ssl.client.authentication",
     .fallback = "none",
     .help = "Whether https listeners ask for a client's certificate, which the trust store must "
             "vouch for.",
     .choices = "none|requested|required"});

inline const Setting client_auth(
    SettingKind::Flag, {.name = "ssl.client.auth",
                        .fallback = "false",
                        .help = "The older way to write `ssl.client.authentication=required`."});

inline const Setting external_key_alias(
    SettingKind::Text, {.name = "ksql.ssl.keystore.alias.external",
                        .help = "The key store's entry for https listeners, if it has several."});

inline const Setting allowed_origins(
    SettingKind::Text,
    {.name = "access.control.allow.origin",
     .help = "The other origins whose web pages may call the server, like `https://example.com`, "
             "with commas between, or `*`."});

inline const Setting allowed_methods(SettingKind::Text,
                                     {.name = "access.control.allow.methods",
                                      .fallback = "GET,POST,PUT,HEAD",
                                      .help = "The methods that such a page's preflight is told."});

inline const Setting allowed_headers(SettingKind::Text,
                                     {.name = "access.control.allow.headers",
                                      .fallback = "Authorization,Content-Type,Accept",
                                      .help = "The headers that such a page's preflight is told."});

inline const Setting allowed_hosts(
    SettingKind::Text,
    {.name = "weir.http.allowed.hosts",
     .help = "Other names than its own that a loopback listener accepts in `Host`, with commas "
             "between, or `*`. A proxy in front of the server may need it."});

inline const Setting max_request_bytes(
    SettingKind::Number, {.name = "weir.http.max.request.bytes",
                          .fallback = "268435456",
                          .help = "The largest body of a request. Unless it is set, it is also at "
                                  "most a sixteenth of `weir.memory.limit`.",
                          .minimum = 1});

inline const Setting max_buffered_bytes(
    SettingKind::Number,
    {.name = "weir.http.max.buffered.bytes",
     .fallback = "536870912",
     .help = "The most that the bodies of all requests in progress may hold together. It is never "
             "below `weir.http.max.request.bytes`, and has the same bound unless it is set.",
     .minimum = 1});

inline const Setting max_connections(SettingKind::Number,
                                     {.name = "weir.http.max.connections",
                                      .fallback = "10000",
                                      .help = "The most connections that are served at once.",
                                      .minimum = 1});

inline const Setting header_timeout(
    SettingKind::Number,
    {.name = "weir.http.header.timeout.ms",
     .fallback = "60000",
     .help = "How long a request's headers may take to arrive, and a new connection's first byte.",
     .minimum = 10,
     .maximum = 604'800'000});

inline const Setting body_timeout(
    SettingKind::Number,
    {.name = "weir.http.body.timeout.ms",
     .fallback = "300000",
     .help = "How long a request's body may take to arrive, except on `/inserts-stream`.",
     .minimum = 10,
     .maximum = 604'800'000});

inline const Setting idle_connection_timeout(
    SettingKind::Number, {.name = "ksql.idle.connection.timeout.seconds",
                          .fallback = "600",
                          .help = "How long a connection that waits for no response is kept.",
                          .minimum = 1,
                          .maximum = 31'536'000});

}  // namespace weir::setting
