#include "server/peer_access.h"

#include <map>
#include <mutex>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "net/logins.h"

namespace weir {
namespace {

/// Deriving a store's keys takes milliseconds, and a burst of queries makes many clients.
net::TlsOptions stores_of(net::SettingValues values) {
    static std::mutex mutex;
    static std::map<net::SettingValues, net::TlsOptions> known;
    const std::scoped_lock lock(mutex);
    auto found = known.find(values);
    if (found == known.end()) {
        net::TlsOptions tls = net::read_tls_options(values, "");
        found = known.emplace(std::move(values), std::move(tls)).first;
    }
    return found->second;
}

}  // namespace

std::string node_password(const Settings& settings) {
    // It is checked at full speed, so it must be too long to guess.
    constexpr size_t shortest = 16;
    std::string secret = settings.text(setting::cluster_secret);
    if (!secret.empty() && secret.size() < shortest) {
        throw Error(concat("weir.cluster.secret needs at least ", shortest,
                           " characters. `openssl rand -hex 16` makes one."));
    }
    return secret;
}

net::ClientOptions peer_client_options(const Settings& settings, std::string_view url) {
    net::ClientOptions options{.password = node_password(settings)};
    if (!options.password.empty()) {
        options.user = net::node_user;
    }
    if (url.starts_with("https://")) {
        net::SettingValues values = settings.given();
        if (settings.is_set(setting::internal_key_alias)) {
            values["ssl.keystore.alias"] = settings.text(setting::internal_key_alias);
        }
        options.tls = stores_of(std::move(values));
    }
    return options;
}

}  // namespace weir
