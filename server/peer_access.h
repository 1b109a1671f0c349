#pragma once

#include <string>
#include <string_view>

#include "core/settings.h"
#include "net/client.h"

namespace weir {

/// What the servers of one service log in to each other with. Empty if they do not. Throws Error
/// for one that is too short.
std::string node_password(const Settings& settings);

/// The nodes' login and, for an https URL, this server's stores, which it reads.
net::ClientOptions peer_client_options(const Settings& settings, std::string_view url);

namespace setting {

inline const Setting cluster_secret(
    SettingKind::Text,
    {.name = "weir.cluster.secret",
     .help = "At least 16 characters that all servers of a service share, and by which they know "
             "each other. A cluster with `authentication.method=BASIC` needs it."});

inline const Setting internal_key_alias(
    SettingKind::Text,
    {.name = "ksql.ssl.keystore.alias.internal",
     .help = "The key store's entry that this server shows when it calls another one."});

}  // namespace setting
}  // namespace weir
