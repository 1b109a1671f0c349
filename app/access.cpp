#include "app/access.h"

#include <algorithm>
#include <array>

#include "app/access_settings.h"
#include "app/settings.h"
#include "broker/settings.h"
#include "core/error.h"
#include "core/memory_limit.h"
#include "core/text.h"
#include "rest/permissions.h"
#include "server/peer_access.h"
#include "server/settings.h"

namespace weir {
namespace {

std::vector<std::string> entries(std::string_view text) {
    std::vector<std::string> found;
    for (const std::string_view entry : split(text, ',')) {
        if (!trim(entry).empty()) {
            found.emplace_back(trim(entry));
        }
    }
    return found;
}

/// Of a setting that is not declared, because the Kafka client's may differ by a prefix.
std::vector<std::string> given_entries(const Settings& settings, std::string_view name) {
    const auto found = settings.given().find(name);
    return entries(found == settings.given().end() ? std::string() : found->second);
}

bool has_logins(const Settings& settings) {
    return settings.text(setting::authentication_method) == "basic";
}

net::ClientCertificates client_certificates(const Settings& settings) {
    const std::string choice = settings.text(setting::client_authentication);
    if (choice == "required" ||
        (!settings.is_set(setting::client_authentication) && settings.flag(setting::client_auth))) {
        return net::ClientCertificates::Required;
    }
    return choice == "none" ? net::ClientCertificates::None : net::ClientCertificates::Requested;
}

}  // namespace

void refuse_foreign_access_control(const Property& property) {
    static constexpr auto names = std::to_array<std::string_view>(
        {"ksql.authentication.plugin.class", "ksql.security.extension.class",
         "rest.servlet.initializor.classes", "ksql.internal.ssl.client.authentication"});
    if (std::ranges::find(names, property.name) != names.end() && !property.value.empty() &&
        !equals_ignoring_case(property.value, "none")) {
        throw Error(concat("weir does not support ", property.name,
                           ". Restrict access with authentication.method=BASIC, "
                           "ssl.client.authentication and weir.cluster.secret, and remove it."));
    }
}

net::ServerLimits request_limits(const Settings& settings) {
    using std::chrono::milliseconds;
    // A body takes several times its size while it is handled.
    const size_t affordable = chosen_memory_limit(settings, available_memory()) / 16;
    const auto bytes = [&](const Setting& setting) {
        const auto given = static_cast<size_t>(settings.number(setting));
        return settings.is_set(setting) ? given : std::min(given, affordable);
    };
    net::ServerLimits limits{
        .body_bytes = bytes(setting::max_request_bytes),
        .buffered_bytes = bytes(setting::max_buffered_bytes),
        .connections = static_cast<size_t>(settings.number(setting::max_connections)),
        .idle = std::chrono::seconds(settings.number(setting::idle_connection_timeout)),
        .head = milliseconds(settings.number(setting::header_timeout)),
        .body = milliseconds(settings.number(setting::body_timeout))};
    limits.buffered_bytes = std::max(limits.buffered_bytes, limits.body_bytes);
    // The connection outlasts its query, so that the client can still read why that was ended.
    limits.stall += milliseconds(settings.number(setting::slow_client_timeout));
    return limits;
}

net::AccessRules access_rules(const Settings& settings) {
    const std::string file = settings.text(setting::authentication_file);
    if (has_logins(settings) && file.empty()) {
        throw Error(
            "authentication.method=BASIC needs weir.authentication.file, since weir has no JAAS "
            "login modules. `weir user add FILE NAME` makes one.");
    }
    if (!has_logins(settings) && !file.empty() &&
        !settings.is_set(setting::authentication_method)) {
        throw Error(
            "weir.authentication.file protects nothing without authentication.method=BASIC");
    }
    net::AccessRules rules{
        .logins = {.password_file = has_logins(settings) ? file : "",
                   .admin_roles = entries(settings.text(setting::authentication_roles)),
                   .node_password = node_password(settings)},
        .realm = settings.text(setting::authentication_realm),
        .open_paths = entries(settings.text(setting::authentication_skip_paths)),
        .node_paths = std::string(rest::internal_routes),
        .changes_nothing = rest::changes_nothing,
        .hosts = entries(settings.text(setting::allowed_hosts)),
        .origins = entries(settings.text(setting::allowed_origins)),
        .methods = settings.text(setting::allowed_methods),
        .headers = settings.text(setting::allowed_headers)};
    rules.hosts.push_back(settings.text(setting::advertised_listener));
    return rules;
}

net::ListenerTls listener_tls(const Settings& settings) {
    net::ListenerTls tls{.client_certificates = client_certificates(settings)};
    if (settings.text(setting::listeners).find("https://") == std::string::npos) {
        if (tls.client_certificates == net::ClientCertificates::Required) {
            throw Error("ssl.client.authentication protects nothing without an https listener");
        }
        return tls;
    }
    net::SettingValues values = settings.given();
    if (settings.is_set(setting::external_key_alias)) {
        values["ssl.keystore.alias"] = settings.text(setting::external_key_alias);
    }
    tls.stores = net::read_tls_options(values, "");
    tls.protocols = given_entries(settings, "ssl.enabled.protocols");
    tls.cipher_suites = given_entries(settings, "ssl.cipher.suites");
    return tls;
}

std::vector<std::string> access_warnings(const Settings& settings) {
    std::vector<std::string> warnings;
    const bool needs_certificate =
        client_certificates(settings) == net::ClientCertificates::Required;
    for (const std::string& url : entries(settings.text(setting::listeners))) {
        const net::Entrance entrance = net::entrance_of(url);
        if (entrance.is_loopback) {
            continue;
        }
        if (!has_logins(settings) && (!entrance.is_encrypted || !needs_certificate)) {
            warnings.push_back(concat(url,
                                      " listens beyond loopback without authentication, so anyone "
                                      "who reaches it can run statements and read every topic. Set "
                                      "authentication.method=BASIC, or listen on 127.0.0.1."));
        } else if (!entrance.is_encrypted) {
            warnings.push_back(concat(url, " takes passwords without TLS. Listen on https."));
        }
    }
    if (has_logins(settings) && node_password(settings).empty() &&
        !settings.text(setting::bootstrap_servers).empty()) {
        warnings.emplace_back(
            "without weir.cluster.secret, other servers of this service cannot forward pull "
            "queries to this one.");
    }
    return warnings;
}

}  // namespace weir
