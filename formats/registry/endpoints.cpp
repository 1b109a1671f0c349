#include "formats/registry/endpoints.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "formats/settings.h"
#include "net/jaas.h"

namespace weir {
namespace {

/// Those in a URL are left to the HTTP client.
void read_credentials(const Settings& settings, net::ClientOptions& options) {
    const std::string source = settings.text(setting::registry_credentials_source);
    const std::string user_info = settings.text(setting::registry_user_info);
    if (source == "sasl_inherit") {
        for (const auto& [name, config] : settings.given()) {
            if (name == "sasl.jaas.config" || name == "ksql.streams.sasl.jaas.config") {
                net::JaasEntry entry = net::parse_jaas(config);
                options.user = entry.options["username"];
                options.password = entry.options["password"];
            }
        }
        if (options.user.empty()) {
            throw Error(concat(setting::registry_credentials_source.info().name,
                               " is SASL_INHERIT, and sasl.jaas.config has no username."));
        }
    } else if (source == "user_info" ||
               (!settings.is_set(setting::registry_credentials_source) && !user_info.empty())) {
        const size_t colon = user_info.find(':');
        if (colon == std::string::npos) {
            throw Error(concat(setting::registry_user_info.info().name, " takes user:password."));
        }
        options.user = user_info.substr(0, colon);
        options.password = user_info.substr(colon + 1);
    }
}

bool is_transient(int status) {
    constexpr int request_timeout = 408;
    constexpr int too_many_requests = 429;
    return status >= 500 || status == request_timeout || status == too_many_requests;
}

}  // namespace

RegistryEndpoints::RegistryEndpoints(const Settings& settings)
    : options_{.timeout = std::chrono::seconds(10),
               .tls = net::read_tls_options(settings.given(), setting::registry_prefix)} {
    read_credentials(settings, options_);
    const std::string urls = settings.text(setting::registry_url);
    for (const std::string_view part : split(urls, ',')) {
        const std::string_view url = trim(part);
        if (!url.starts_with("http://") && !url.starts_with("https://")) {
            throw Error(concat(setting::registry_url.info().name,
                               " takes URLs that start with http:// or https://."));
        }
        servers_.push_back({std::string(url)});
    }
}

net::Reply RegistryEndpoints::send(const net::Call& call) {
    const size_t first = [&] {
        const std::scoped_lock lock(mutex_);
        return current_;
    }();
    std::vector<std::string> failures;
    for (size_t tried = 0; tried < servers_.size(); ++tried) {
        const size_t place = (first + tried) % servers_.size();
        try {
            net::Reply reply = send_to(servers_[place], call);
            const std::scoped_lock lock(mutex_);
            current_ = place;
            return reply;
        } catch (const Unavailable& error) {
            failures.emplace_back(error.what());
        }
    }
    throw Unavailable("the Schema Registry is unavailable. " + join(failures, ". "));
}

net::Reply RegistryEndpoints::send_to(Server& server, const net::Call& call) {
    std::unique_ptr<net::Client> client;
    if (const std::scoped_lock lock(mutex_); !server.idle.empty()) {
        client = std::move(server.idle.back());
        server.idle.pop_back();
    }
    if (!client) {
        client = net::make_http_client(server.url, options_);
    }
    net::Reply reply = client->send(call);
    if (reply.status == 0 || is_transient(reply.status)) {
        throw Unavailable(concat(server.url.substr(server.url.rfind('@') + 1),
                                 " answered with the status ", reply.status));
    }
    constexpr size_t most_idle = 4;
    if (const std::scoped_lock lock(mutex_); server.idle.size() < most_idle) {
        server.idle.push_back(std::move(client));
    }
    return reply;
}

}  // namespace weir
