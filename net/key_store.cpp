#include "net/key_store.h"

#include <cstdint>
#include <utility>

#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>
#include <openssl/sha.h>

#include "core/base64.h"
#include "core/error.h"
#include "core/text.h"

namespace weir::net {
namespace {

using openssl::bytes_of;

constexpr const char* wrong_password = "its password is wrong or missing, or it is damaged";

template <auto Parse>
auto* from_der(std::string_view der) {
    const unsigned char* next = bytes_of(der);
    return Parse(nullptr, &next, static_cast<long>(der.size()));
}

void add_certificate(KeyStore& store, X509* certificate) {
    if (certificate == nullptr) {
        throw Error("a certificate in it is damaged");
    }
    store.certificates.emplace_back(certificate);
}

// PEM

/// Java takes a block whose line breaks were lost in a properties file, and OpenSSL does not.
std::string rewrapped(std::string_view label, std::string_view body) {
    constexpr size_t line = 64;
    const std::string text = base64::encode(base64::decode_mime(body).value_or(""));
    std::string block = concat("-----BEGIN ", label, "-----\n");
    for (size_t i = 0; i < text.size(); i += line) {
        block += text.substr(i, line) + '\n';
    }
    return concat(block, "-----END ", label, "-----\n");
}

KeyStore parse_pem(std::string_view text, const StorePasswords& passwords) {
    constexpr std::string_view begin = "-----BEGIN ";
    constexpr std::string_view dashes = "-----";
    KeyStore store;
    for (size_t at = text.find(begin); at != std::string_view::npos; at = text.find(begin)) {
        text.remove_prefix(at + begin.size());
        const std::string_view label = text.substr(0, text.find(dashes));
        const size_t start = label.size() + dashes.size();
        const size_t end = text.find("-----END ", start);
        if (end == std::string_view::npos) {
            throw Error("a PEM block in it has no end");
        }
        const std::string_view body = text.substr(start, end - start);
        const std::string block =
            body.find("Proc-Type:") == std::string_view::npos
                ? rewrapped(label, body)
                : concat(begin, label, dashes, body, "-----END ", label, "-----\n");
        const openssl::Bio bio = openssl::reader_of(block);
        if (label.ends_with("CERTIFICATE")) {
            add_certificate(store, PEM_read_bio_X509_AUX(bio.get(), nullptr, nullptr, nullptr));
        } else if (label.ends_with("PRIVATE KEY") && passwords.key) {
            std::string password = *passwords.key;
            store.keys.push_back({.key = openssl::Key(PEM_read_bio_PrivateKey(
                                      bio.get(), nullptr, nullptr, password.data()))});
        }
    }
    return store;
}

// PKCS#12

void free_safes(STACK_OF(PKCS7) * safes) {
    sk_PKCS7_pop_free(safes, PKCS7_free);
}

void free_bags(STACK_OF(PKCS12_SAFEBAG) * bags) {
    sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
}

void free_text(void* text) {
    OPENSSL_free(text);
}

void add_bag(KeyStore& store, PKCS12_SAFEBAG* bag, const StorePasswords& passwords) {
    const int kind = PKCS12_SAFEBAG_get_nid(bag);
    if (kind == NID_certBag) {
        add_certificate(store, PKCS12_SAFEBAG_get1_cert(bag));
    } else if (passwords.key && (kind == NID_keyBag || kind == NID_pkcs8ShroudedKeyBag)) {
        const Owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free> decrypted(
            kind == NID_keyBag ? nullptr : PKCS12_decrypt_skey(bag, passwords.key->c_str(), -1));
        const auto* info = kind == NID_keyBag ? PKCS12_SAFEBAG_get0_p8inf(bag) : decrypted.get();
        const Owned<char, free_text> alias(PKCS12_get_friendlyname(bag));
        store.keys.push_back({alias ? alias.get() : "",
                              openssl::Key(info == nullptr ? nullptr : EVP_PKCS82PKEY(info))});
    }
}

Owned<STACK_OF(PKCS12_SAFEBAG), free_bags> open_safe(PKCS7* safe, const std::string& password) {
    if (OBJ_obj2nid(safe->type) != NID_pkcs7_encrypted) {
        return Owned<STACK_OF(PKCS12_SAFEBAG), free_bags>(PKCS12_unpack_p7data(safe));
    }
    auto* bags = PKCS12_unpack_p7encdata(safe, password.c_str(), -1);
    if (bags == nullptr) {
        // Java 8 and OpenSSL 1 encrypt certificates with RC2.
        const Owned<OSSL_PROVIDER, OSSL_PROVIDER_unload> legacy(
            OSSL_PROVIDER_try_load(nullptr, "legacy", 1));
        bags = PKCS12_unpack_p7encdata(safe, password.c_str(), -1);
    }
    return Owned<STACK_OF(PKCS12_SAFEBAG), free_bags>(bags);
}

KeyStore parse_pkcs12(PKCS12* file, const StorePasswords& passwords) {
    const std::string password = passwords.store.value_or("");
    if (!password.empty() && PKCS12_mac_present(file) == 1 &&
        PKCS12_verify_mac(file, password.c_str(), -1) != 1) {
        throw Error(wrong_password);
    }
    KeyStore store;
    const Owned<STACK_OF(PKCS7), free_safes> safes(PKCS12_unpack_authsafes(file));
    for (int i = 0; i < sk_PKCS7_num(safes.get()); ++i) {
        const auto bags = open_safe(sk_PKCS7_value(safes.get(), i), password);
        if (!bags) {
            throw Error(wrong_password);
        }
        for (int j = 0; j < sk_PKCS12_SAFEBAG_num(bags.get()); ++j) {
            add_bag(store, sk_PKCS12_SAFEBAG_value(bags.get(), j), passwords);
        }
    }
    return store;
}

// JKS, which OpenSSL does not read

constexpr std::string_view jks_magic = "\xFE\xED\xFE\xED";
constexpr std::string_view jceks_magic = "\xCE\xCE\xCE\xCE";
constexpr size_t sha1_size = SHA_DIGEST_LENGTH;

std::string sha1(std::string_view data) {
    std::string digest(sha1_size, '\0');
    SHA1(bytes_of(data), data.size(), reinterpret_cast<unsigned char*>(digest.data()));
    return digest;
}

/// Big-endian UTF-16.
std::string java_characters(const std::string& text) {
    int size = 0;
    const Owned<unsigned char, free_text> wide(OPENSSL_utf82uni(text.c_str(), -1, nullptr, &size));
    if (!wide) {
        throw Error(wrong_password);
    }
    return {reinterpret_cast<const char*>(wide.get()), static_cast<size_t>(size) - 2};
}

class JksReader {
public:
    explicit JksReader(std::string_view bytes) : unread_(bytes) {}

    std::string_view take(size_t size) {
        if (size > unread_.size()) {
            throw Error("it is cut short");
        }
        const std::string_view taken = unread_.substr(0, size);
        unread_.remove_prefix(size);
        return taken;
    }

    size_t number(size_t size) {
        size_t value = 0;
        for (const char byte : take(size)) {
            value = value << 8U | static_cast<uint8_t>(byte);
        }
        return value;
    }

    std::string_view text() { return take(number(2)); }
    std::string_view block() { return take(number(4)); }
    size_t left() const { return unread_.size(); }

private:
    std::string_view unread_;
};

/// The key lies between a salt and a checksum, XORed with a chain of digests of the password.
openssl::Key open_jks_key(std::string_view der, const std::string& password) {
    const Owned<X509_SIG, X509_SIG_free> wrapper(from_der<d2i_X509_SIG>(der));
    if (!wrapper) {
        return nullptr;
    }
    const ASN1_OCTET_STRING* octets = nullptr;
    X509_SIG_get0(wrapper.get(), nullptr, &octets);
    const std::string_view sealed(reinterpret_cast<const char*>(ASN1_STRING_get0_data(octets)),
                                  static_cast<size_t>(ASN1_STRING_length(octets)));
    if (sealed.size() < 2 * sha1_size) {
        return nullptr;
    }
    const std::string secret = java_characters(password);
    std::string digest(sealed.substr(0, sha1_size));
    std::string plain(sealed.substr(sha1_size, sealed.size() - 2 * sha1_size));
    for (size_t i = 0; i < plain.size(); ++i) {
        if (i % sha1_size == 0) {
            digest = sha1(concat(secret, digest));
        }
        plain[i] = static_cast<char>(static_cast<uint8_t>(plain[i]) ^
                                     static_cast<uint8_t>(digest[i % sha1_size]));
    }
    return openssl::Key(sealed.ends_with(sha1(secret + plain)) ? from_der<d2i_AutoPrivateKey>(plain)
                                                               : nullptr);
}

KeyStore parse_jks(std::string_view bytes, const StorePasswords& passwords) {
    constexpr size_t key_tag = 1;
    KeyStore store;
    JksReader reader(bytes.substr(jks_magic.size()));
    const size_t version = reader.number(4);
    for (size_t entries = reader.number(4); entries > 0; --entries) {
        const bool is_key = reader.number(4) == key_tag;
        const std::string alias(reader.text());
        reader.take(sizeof(int64_t));  // when it was made
        const std::string_view sealed_key = is_key ? reader.block() : "";
        if (is_key && passwords.key) {
            store.keys.push_back({alias, open_jks_key(sealed_key, *passwords.key)});
        }
        for (size_t chain = is_key ? reader.number(4) : 1; chain > 0; --chain) {
            if (version > 1) {
                reader.text();  // "X.509"
            }
            add_certificate(store, from_der<d2i_X509>(reader.block()));
        }
    }
    // As in Java, a store is read unchecked when no password is given.
    const std::string_view content = bytes.substr(0, bytes.size() - reader.left());
    if (passwords.store && reader.take(sha1_size) != sha1(concat(java_characters(*passwords.store),
                                                                 "Mighty Aphrodite", content))) {
        throw Error(wrong_password);
    }
    return store;
}

}  // namespace

KeyStore parse_key_store(std::string_view bytes, const StorePasswords& passwords) {
    if (bytes.starts_with(jks_magic)) {
        return parse_jks(bytes, passwords);
    }
    if (bytes.starts_with(jceks_magic)) {
        throw Error("it is a JCEKS store. Make a PKCS#12 one of it with keytool -importkeystore");
    }
    if (const Owned<PKCS12, PKCS12_free> file{from_der<d2i_PKCS12>(bytes)}) {
        return parse_pkcs12(file.get(), passwords);
    }
    if (bytes.find("-----BEGIN ") == std::string_view::npos) {
        throw Error("it is not PEM, PKCS#12 or JKS");
    }
    return parse_pem(bytes, passwords);
}

}  // namespace weir::net
