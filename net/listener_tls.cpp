#include "net/listener_tls.h"

#include <openssl/ssl.h>

#include "core/error.h"
#include "core/text.h"

namespace weir::net {

std::string cipher_list(const std::vector<std::string>& suites, bool for_tls13) {
    std::vector<std::string> names;
    for (const std::string& suite : suites) {
        const std::string name = OPENSSL_cipher_name(suite.c_str());
        if (name == "(NONE)") {
            throw Error(concat("ssl.cipher.suites names ", suite, ", which OpenSSL does not have"));
        }
        // Those of TLS 1.3 name no key exchange.
        if ((suite.find("_WITH_") == std::string::npos) == for_tls13) {
            names.push_back(name);
        }
    }
    return join(names, ":");
}

}  // namespace weir::net
