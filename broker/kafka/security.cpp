#include "broker/kafka/security.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>
#include <vector>

#include <sys/mman.h>
#include <unistd.h>

#include "core/error.h"
#include "core/text.h"
#include "net/jaas.h"
#include "net/listener_tls.h"

namespace weir::kafka {
namespace {

using net::JaasEntry;

/// Java's ways to tune what OpenSSL and librdkafka do by themselves. Each is the start of a name.
constexpr auto java_tuning = std::to_array<std::string_view>(
    {"ssl.protocol", "ssl.enabled.protocols", "ssl.keymanager.", "ssl.trustmanager.",
     "ssl.secure.random.", "ssl.keystore.", "ssl.truststore.", "sasl.login.refresh.",
     "sasl.login.retry.", "sasl.login.connect.", "sasl.login.read.", "sasl.kerberos.ticket.",
     "sasl.oauthbearer.header.", "sasl.oauthbearer.sub.", "sasl.oauthbearer.scope.claim."});

std::string take(Properties& properties, const std::string& name) {
    auto entry = properties.extract(name);
    return entry ? std::move(entry.mapped()) : std::string();
}

void put(Properties& properties, const std::string& name, std::string value) {
    if (!value.empty()) {
        properties[name] = std::move(value);
    }
}

void drop(Properties& properties, std::string_view start) {
    std::erase_if(properties, [&](const auto& entry) { return entry.first.starts_with(start); });
}

/// Of a certificate given as text, older releases of librdkafka send only the first, and a broker
/// needs the intermediate ones too. So the chain goes into a file in memory, which stays.
std::string chain_location(const std::string& chain) {
    static std::mutex mutex;
    static std::map<std::string, int> files;
    const std::scoped_lock lock(mutex);
    if (!files.contains(chain)) {
        const int file = memfd_create("certificates", MFD_CLOEXEC);
        if (file < 0 || write(file, chain.data(), chain.size()) != std::ssize(chain)) {
            throw Error("cannot hand the key store's certificates to the Kafka client");
        }
        files[chain] = file;
    }
    return concat("/proc/self/fd/", files.at(chain));
}

void translate_tls(Properties& properties) {
    const net::TlsOptions tls = net::read_tls_options({properties.begin(), properties.end()}, "");
    put(properties, "ssl.ca.pem", tls.trusted);
    if (!tls.key.empty()) {
        properties["ssl.key.pem"] = tls.key;
        properties["ssl.certificate.location"] = chain_location(tls.certificate);
        properties.erase("ssl.key.password");
    }
    properties["ssl.endpoint.identification.algorithm"] = tls.checks_host_name ? "https" : "none";
    properties.erase("ssl.provider");

    if (const auto suites = properties.find("ssl.cipher.suites");
        suites != properties.end() && suites->second.starts_with("TLS_")) {
        std::vector<std::string> names;
        for (const std::string_view name : split(suites->second, ',')) {
            names.emplace_back(trim(name));
        }
        properties.erase(suites);
        put(properties, "ssl.cipher.suites", net::cipher_list(names, false));
    }
}

/// Each returns the mechanism that its module is for.
std::string use_password(JaasEntry& entry, const std::string& mechanism, Properties& properties) {
    if (entry.options["username"].empty() || entry.options["password"].empty()) {
        throw Error("sasl.jaas.config needs a username and a password");
    }
    if (equals_ignoring_case(entry.options["tokenauth"], "true")) {
        throw Error("sasl.jaas.config has tokenauth, and weir cannot use delegation tokens");
    }
    properties["sasl.username"] = entry.options["username"];
    properties["sasl.password"] = entry.options["password"];
    // Java's client takes the password from either module.
    if (mechanism == "PLAIN" || mechanism.starts_with("SCRAM")) {
        return mechanism;
    }
    return entry.module == "PlainLoginModule" ? "PLAIN" : "SCRAM-SHA-256 or SCRAM-SHA-512";
}

std::string use_kerberos(JaasEntry& entry, Properties& properties) {
    put(properties, "sasl.kerberos.keytab", entry.options["keyTab"]);
    put(properties, "sasl.kerberos.principal", entry.options["principal"]);
    put(properties, "sasl.kerberos.service.name", entry.options["serviceName"]);
    if (entry.options["keyTab"].empty()) {
        // The ticket is in the cache, where something else renews it.
        properties["sasl.kerberos.min.time.before.relogin"] = "0";
    }
    return "GSSAPI";
}

std::string use_oauth(JaasEntry& entry, Properties& properties) {
    put(properties, "sasl.oauthbearer.client.id", entry.options["clientId"]);
    put(properties, "sasl.oauthbearer.client.secret", entry.options["clientSecret"]);
    put(properties, "sasl.oauthbearer.scope", entry.options["scope"]);
    constexpr std::string_view prefix = "extension_";
    std::vector<std::string> extensions;
    for (const auto& [name, value] : entry.options) {
        if (name.starts_with(prefix)) {
            extensions.push_back(concat(name.substr(prefix.size()), '=', value));
        }
    }
    put(properties, "sasl.oauthbearer.extensions", join(extensions, ","));
    return "OAUTHBEARER";
}

std::string use_jaas(const std::string& text, const std::string& mechanism,
                     Properties& properties) {
    JaasEntry entry = net::parse_jaas(text);
    if (entry.module == "PlainLoginModule" || entry.module == "ScramLoginModule") {
        return use_password(entry, mechanism, properties);
    }
    if (entry.module == "Krb5LoginModule") {
        return use_kerberos(entry, properties);
    }
    if (entry.module == "OAuthBearerLoginModule") {
        return use_oauth(entry, properties);
    }
    throw Error(concat("weir cannot run the Java class ", entry.module,
                       " in sasl.jaas.config. It has PlainLoginModule, ScramLoginModule, "
                       "Krb5LoginModule and OAuthBearerLoginModule."));
}

void translate_oauth(Properties& properties) {
    for (const char* part : {"id", "secret"}) {
        put(properties, concat("sasl.oauthbearer.client.", part),
            take(properties, concat("sasl.oauthbearer.client.credentials.client.", part)));
    }
    if (properties.contains("sasl.oauthbearer.token.endpoint.url")) {
        properties.emplace("sasl.oauthbearer.method", "oidc");
    } else if (!properties.contains("sasl.oauthbearer.method")) {
        throw Error("OAUTHBEARER needs sasl.oauthbearer.token.endpoint.url");
    }
}

void translate_sasl(Properties& properties) {
    std::string mechanism = take(properties, "sasl.mechanisms");
    if (properties.contains("sasl.mechanism")) {
        mechanism = properties["sasl.mechanism"];
    }
    mechanism = to_upper(mechanism);
    if (const std::string jaas = take(properties, "sasl.jaas.config"); !jaas.empty()) {
        const std::string fitting = use_jaas(jaas, mechanism, properties);
        if (mechanism.empty() && !fitting.starts_with("SCRAM")) {
            mechanism = fitting;
        } else if (mechanism != fitting) {
            throw Error(concat("the module in sasl.jaas.config needs sasl.mechanism=", fitting));
        }
    }
    if (mechanism.empty()) {
        mechanism = "GSSAPI";
    }
    static constexpr auto mechanisms = std::to_array<std::string_view>(
        {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "GSSAPI", "OAUTHBEARER"});
    if (std::ranges::find(mechanisms, mechanism) == mechanisms.end()) {
        throw Error(
            concat("weir has no sasl.mechanism ", mechanism,
                   ". It has PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, GSSAPI and OAUTHBEARER."));
    }
    properties["sasl.mechanism"] = mechanism;
    if (mechanism == "OAUTHBEARER") {
        translate_oauth(properties);
    }
}

void refuse_classes(Properties& properties) {
    for (const auto& [name, value] : properties) {
        // librdkafka does the work of that one.
        if (name.ends_with(".class") && !value.empty() &&
            !value.ends_with(".OAuthBearerLoginCallbackHandler")) {
            throw Error(concat("weir cannot run the Java class ", value, " in ", name));
        }
    }
    std::erase_if(properties, [](const auto& entry) { return entry.first.ends_with(".class"); });
}

}  // namespace

void translate_security(Properties& properties) {
    const auto given = properties.find("security.protocol");
    const std::string protocol = given == properties.end() ? "" : to_upper(given->second);
    if (protocol.ends_with("SSL")) {
        translate_tls(properties);
    } else {
        drop(properties, "ssl.");
    }
    if (protocol.starts_with("SASL")) {
        translate_sasl(properties);
    } else {
        drop(properties, "sasl.");
    }
    refuse_classes(properties);
    for (const std::string_view start : java_tuning) {
        drop(properties, start);
    }
}

}  // namespace weir::kafka
