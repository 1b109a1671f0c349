#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "net/tls_options.h"

namespace weir::net {

enum class ClientCertificates : uint8_t { None, Requested, Required };

/// For the https listeners.
struct ListenerTls {
    /// What it trusts counts for clients' certificates only.
    TlsOptions stores;
    ClientCertificates client_certificates = ClientCertificates::None;
    /// Under Java's names. Empty allows TLS 1.2 and 1.3, with OpenSSL's choice of ciphers.
    std::vector<std::string> protocols;
    std::vector<std::string> cipher_suites;
};

/// OpenSSL's list for those of Java's cipher suites that are for TLS 1.2, or else for 1.3. Throws
/// Error for one that it does not have.
std::string cipher_list(const std::vector<std::string>& suites, bool for_tls13);

}  // namespace weir::net
