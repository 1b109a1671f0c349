#include "net/tls_stream.h"

#include <algorithm>
#include <utility>

#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>

#include "core/error.h"
#include "core/log.h"
#include "net/key_store.h"

namespace weir::net {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

class TlsStream final : public Stream {
public:
    TlsStream(Socket socket, asio::ssl::context& context)
        : tls_(std::make_shared<asio::ssl::stream<Socket>>(std::move(socket), context)) {}

    void read_some(std::span<char> into, Done done) override {
        if (!std::exchange(has_begun_, true)) {
            shake_hands(into, std::move(done));
            return;
        }
        const auto buffer = asio::buffer(into.data(), into.size());
        if (has_ended_) {
            // What still comes is dropped, so it need not be decrypted.
            tls_->next_layer().async_read_some(buffer, completion(std::move(done)));
            return;
        }
        tls_->async_read_some(
            buffer, Completion([this, into, done = std::move(done)](error_code error, size_t size) {
                if (error && has_ended_) {
                    read_some(into, done);
                } else {
                    done(error ? 0 : size);
                }
            }));
    }

    void write_some(std::string_view data, Done done) override {
        tls_->async_write_some(asio::buffer(data), completion(std::move(done)));
    }

    void end_writing() override {
        has_ended_ = true;
        // So that it does not wait for the client's own end, and fail on the data before that.
        SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
        tls_->async_shutdown([tls = tls_](error_code ignored) {
            ignored = tls->next_layer().shutdown(Socket::shutdown_send, ignored);
        });
    }

    void close() override { ignored_ = tls_->next_layer().close(ignored_); }

private:
    using Completion = std::function<void(error_code, size_t)>;

    static Completion completion(Done done) {
        return [done = std::move(done)](error_code error, size_t size) { done(error ? 0 : size); };
    }

    void shake_hands(std::span<char> into, Done done) {
        tls_->async_handshake(asio::ssl::stream_base::server,
                              [this, into, done = std::move(done)](error_code error) {
                                  if (error) {
                                      logging::debug("a TLS handshake failed: ", error.message());
                                      done(0);
                                  } else {
                                      read_some(into, done);
                                  }
                              });
    }

    /// Shared with the last write, which may outlast the connection.
    std::shared_ptr<asio::ssl::stream<Socket>> tls_;
    bool has_begun_ = false;
    bool has_ended_ = false;
    error_code ignored_;
};

/// HTTP/2 needs nothing more, since its preface tells it apart.
int choose_protocol(SSL* /*connection*/, const unsigned char** chosen, unsigned char* size,
                    const unsigned char* offered, unsigned offered_size, void* /*unused*/) {
    constexpr std::string_view spoken = "\x02h2\x08http/1.1";
    return SSL_select_next_proto(const_cast<unsigned char**>(chosen), size,
                                 openssl::bytes_of(spoken), spoken.size(), offered,
                                 offered_size) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_NOACK;
}

void choose_versions(SSL_CTX* context, const ListenerTls& tls) {
    const auto allows = [&](std::string_view protocol, bool is_tls13) {
        return (tls.protocols.empty() ||
                std::ranges::find(tls.protocols, protocol) != tls.protocols.end()) &&
               (tls.cipher_suites.empty() || !cipher_list(tls.cipher_suites, is_tls13).empty());
    };
    const bool tls12 = allows("TLSv1.2", false);
    const bool tls13 = allows("TLSv1.3", true);
    if (!tls12 && !tls13) {
        throw Error("ssl.enabled.protocols and ssl.cipher.suites must allow TLSv1.2 or TLSv1.3");
    }
    SSL_CTX_set_min_proto_version(context, tls12 ? TLS1_2_VERSION : TLS1_3_VERSION);
    SSL_CTX_set_max_proto_version(context, tls13 ? TLS1_3_VERSION : TLS1_2_VERSION);
    if (!tls.cipher_suites.empty() &&
        (SSL_CTX_set_ciphersuites(context, cipher_list(tls.cipher_suites, true).c_str()) != 1 ||
         (tls12 &&
          SSL_CTX_set_cipher_list(context, cipher_list(tls.cipher_suites, false).c_str()) != 1))) {
        throw Error("cannot use ssl.cipher.suites: " + openssl::take_failure());
    }
}

void ask_for_certificates(SSL_CTX* context, const ListenerTls& tls) {
    // The system's authorities would let in anyone who has a domain.
    if (tls.stores.trusted.empty()) {
        throw Error("ssl.client.authentication needs ssl.truststore.location");
    }
    for (const auto& certificate : parse_key_store(tls.stores.trusted, {}).certificates) {
        X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate.get());
        SSL_CTX_add_client_CA(context, certificate.get());
    }
    // As in Java, what a trust store holds need not be a root.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    const bool is_required = tls.client_certificates == ClientCertificates::Required;
    SSL_CTX_set_verify(
        context, is_required ? SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT : SSL_VERIFY_PEER,
        nullptr);
    // Without one, a client that resumes its session is turned away.
    constexpr std::string_view session_name = "weir";
    SSL_CTX_set_session_id_context(context, openssl::bytes_of(session_name), session_name.size());
}

}  // namespace

Encrypter make_encrypter(const ListenerTls& tls) {
    if (tls.stores.key.empty()) {
        throw Error("an https listener needs ssl.keystore.location");
    }
    auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
    try {
        context->use_certificate_chain(asio::buffer(tls.stores.certificate));
        context->use_private_key(asio::buffer(tls.stores.key), asio::ssl::context::pem);
    } catch (const boost::system::system_error& error) {
        throw Error("cannot serve with the key store's certificate: " + error.code().message());
    }
    SSL_CTX* native = context->native_handle();
    SSL_CTX_set_options(native, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_alpn_select_cb(native, choose_protocol, nullptr);
    choose_versions(native, tls);
    if (tls.client_certificates != ClientCertificates::None) {
        ask_for_certificates(native, tls);
    }
    return [context](Socket socket) {
        return std::make_unique<TlsStream>(std::move(socket), *context);
    };
}

}  // namespace weir::net
