#include "net/tls_options.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "core/error.h"
#include "core/file.h"
#include "core/text.h"
#include "net/key_store.h"

namespace weir::net {
namespace {

template <typename Write>
std::string pem_text(Write write) {
    const openssl::Bio bio(BIO_new(BIO_s_mem()));
    if (!bio || write(bio.get()) != 1) {
        throw Error(openssl::take_failure());
    }
    std::string text(BIO_ctrl_pending(bio.get()), '\0');
    BIO_read(bio.get(), text.data(), static_cast<int>(text.size()));
    return text;
}

std::string pem_of(const X509* certificate) {
    return pem_text([&](BIO* bio) { return PEM_write_bio_X509(bio, certificate); });
}

/// A store keeps no order that all formats share, so the chain is followed from the key.
std::string chain_of(const KeyStore& store, const EVP_PKEY* key) {
    std::vector<const X509*> used;
    std::string chain;
    for (X509* last = nullptr; last == nullptr || X509_self_signed(last, 0) != 1;) {
        const auto next = std::ranges::find_if(store.certificates, [&](const auto& candidate) {
            return std::ranges::find(used, candidate.get()) == used.end() &&
                   (last == nullptr ? X509_check_private_key(candidate.get(), key) == 1
                                    : X509_check_issued(candidate.get(), last) == X509_V_OK);
        });
        if (next == store.certificates.end()) {
            break;
        }
        last = next->get();
        used.push_back(last);
        chain += pem_of(last);
    }
    if (chain.empty()) {
        throw Error("it holds no certificate for its key");
    }
    return chain;
}

class Reader {
public:
    Reader(const SettingValues& settings, std::string_view prefix)
        : settings_(&settings), prefix_(concat(prefix, "ssl.")) {}

    TlsOptions read() {
        use_store("truststore", {"certificates"}, [&](const std::string& bytes) { trust(bytes); });
        use_store("keystore", {"key", "certificate.chain"},
                  [&](const std::string& bytes) { identify(bytes); });
        const auto found = settings_->find(full_name("endpoint.identification.algorithm"));
        if (found != settings_->end()) {
            const std::string algorithm = to_lower(trim(found->second));
            if (!algorithm.empty() && algorithm != "none" && algorithm != "https") {
                throw Error(concat(found->first, " takes https, or nothing to turn the check off"));
            }
            options_.checks_host_name = algorithm == "https";
        }
        return std::move(options_);
    }

private:
    std::string full_name(std::string_view name) const {
        const std::string own = concat(prefix_, name);
        const std::string shared = concat("ssl.", name);
        return settings_->contains(own) || !settings_->contains(shared) ? own : shared;
    }

    std::optional<std::string> value(std::string_view name) const {
        const auto found = settings_->find(full_name(name));
        if (found == settings_->end() || trim(found->second).empty()) {
            return std::nullopt;
        }
        return std::string(trim(found->second));
    }

    /// A store is in a file, or its PEM text is in the settings that `parts` names.
    template <typename Use>
    void use_store(const std::string& store, const std::vector<std::string>& parts, Use use) {
        const std::string type = to_upper(value(store + ".type").value_or("JKS"));
        if (type != "JKS" && type != "PKCS12" && type != "PEM") {
            throw Error(
                concat(full_name(store + ".type"), " takes JKS, PKCS12 or PEM, not ", type));
        }
        std::string bytes;
        std::vector<std::string> sources;
        for (const std::string& part : parts) {
            if (const auto text = value(concat(store, '.', part))) {
                bytes += *text + '\n';
                sources.push_back(full_name(concat(store, '.', part)));
            }
        }
        const std::string file_setting = full_name(store + ".location");
        auto location = value(store + ".location");
        if (location && !sources.empty()) {
            const bool file_is_own = file_setting.starts_with(prefix_);
            if (file_is_own == sources[0].starts_with(prefix_)) {
                throw Error(concat("set ", file_setting, " or ", sources[0], ", not both"));
            }
            if (file_is_own) {
                sources.clear();
            } else {
                location.reset();
            }
        }
        try {
            if (location) {
                sources.push_back(concat(file_setting, " (", *location, ')'));
                bytes = read_file(*location);
            }
            if (!sources.empty()) {
                use(bytes);
            }
            ERR_clear_error();
        } catch (const Error& error) {
            ERR_clear_error();
            throw Error(concat("cannot use ", join(sources, " and "), ": ", error.what()));
        }
    }

    void trust(const std::string& bytes) {
        const KeyStore store = parse_key_store(bytes, {.store = value("truststore.password")});
        if (store.certificates.empty()) {
            throw Error("it holds no certificate");
        }
        for (const openssl::Certificate& certificate : store.certificates) {
            options_.trusted += pem_of(certificate.get());
        }
    }

    void identify(const std::string& bytes) {
        const auto password = value("keystore.password");
        const KeyStore store = parse_key_store(
            bytes, {password, value("key.password").value_or(password.value_or(""))});
        const auto alias = value("keystore.alias");
        const auto entry = std::ranges::find_if(store.keys, [&](const KeyStore::Entry& candidate) {
            return !alias || equals_ignoring_case(candidate.alias, *alias);
        });
        if (entry == store.keys.end()) {
            throw Error(concat("it holds no private key", alias ? " named " + *alias : ""));
        }
        if (!entry->key) {
            throw Error(concat("its key is damaged, or ", full_name("key.password"), " is wrong"));
        }
        options_.certificate = chain_of(store, entry->key.get());
        options_.key = pem_text([&](BIO* bio) {
            return PEM_write_bio_PrivateKey(bio, entry->key.get(), nullptr, nullptr, 0, nullptr,
                                            nullptr);
        });
    }

    const SettingValues* settings_;
    std::string prefix_;
    TlsOptions options_;
};

}  // namespace

TlsOptions read_tls_options(const SettingValues& settings, std::string_view prefix) {
    return Reader(settings, prefix).read();
}

bool is_tls_setting(std::string_view name) {
    static constexpr auto names = std::to_array<std::string_view>(
        {"ssl.truststore.location", "ssl.truststore.password", "ssl.truststore.type",
         "ssl.truststore.certificates", "ssl.keystore.location", "ssl.keystore.password",
         "ssl.keystore.type", "ssl.keystore.alias", "ssl.keystore.key",
         "ssl.keystore.certificate.chain", "ssl.key.password",
         "ssl.endpoint.identification.algorithm"});
    return std::ranges::find(names, name) != names.end();
}

}  // namespace weir::net
