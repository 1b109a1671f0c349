#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/openssl.h"

namespace weir::net {

/// What a PEM, PKCS#12 or JKS file holds.
struct KeyStore {
    struct Entry {
        /// Empty where the format has none.
        std::string alias;
        /// Null if the key's password does not open it.
        openssl::Key key;
    };

    std::vector<Entry> keys;
    std::vector<openssl::Certificate> certificates;
};

struct StorePasswords {
    std::optional<std::string> store;
    /// Without it the keys are passed over.
    std::optional<std::string> key;
};

/// Tells the format from the bytes, as Java does between JKS and PKCS#12. Throws Error with a
/// clause, like "its password is wrong".
KeyStore parse_key_store(std::string_view bytes, const StorePasswords& passwords);

}  // namespace weir::net
