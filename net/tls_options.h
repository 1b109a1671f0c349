#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace weir::net {

/// One side's part in TLS. The texts are PEM.
struct TlsOptions {
    /// Empty trusts the system's authorities.
    std::string trusted;
    /// This side's own certificate, then its issuers. Empty if it has none.
    std::string certificate;
    /// Not encrypted, so never to be shown.
    std::string key;
    /// Whether a client requires the server's certificate to name the host that it called.
    bool checks_host_name = true;
};

/// As `Settings::given` returns them.
using SettingValues = std::map<std::string, std::string, std::less<>>;

/// Reads the settings that Java clients take, each after `prefix` (like "ksql.schema.registry."):
/// `ssl.truststore.` location, password, type and certificates; `ssl.keystore.` location, password,
/// type, alias, key and certificate.chain; `ssl.key.password`; and
/// `ssl.endpoint.identification.algorithm`. A store is PEM, PKCS#12 or JKS. As in ksqlDB, a
/// setting without the prefix counts where there is none with it.
/// It reads files and derives keys, so call it once. Throws Error, with the setting at fault and
/// without any secret.
TlsOptions read_tls_options(const SettingValues& settings, std::string_view prefix);

/// Whether `read_tls_options` reads a setting, named without its prefix.
bool is_tls_setting(std::string_view name);

}  // namespace weir::net
