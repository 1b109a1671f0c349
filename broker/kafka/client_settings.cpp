#include "broker/kafka/client_settings.h"

#include <algorithm>
#include <array>
#include <optional>

#include "broker/kafka/security.h"
#include "broker/settings.h"
#include "core/error.h"
#include "core/text.h"

namespace weir {
namespace kafka {
namespace {

struct Passed {
    std::string_view name;
    /// None: every role.
    std::optional<Role> role;
    /// librdkafka's name, where it is not Java's.
    std::string_view renamed;
};

// A list of what is safe, so that no setting, old or new, can undo exactly-once.
constexpr auto passed = std::to_array<Passed>({
    {"security.protocol"},
    {"enable.ssl.certificate.verification"},
    {"client.id"},
    {"client.rack"},
    {"debug"},
    {"broker.address.family"},
    {"connections.max.idle.ms"},
    {"metadata.max.age.ms"},
    {"reconnect.backoff.ms"},
    {"reconnect.backoff.max.ms"},
    {"retry.backoff.ms"},
    {"socket.connection.setup.timeout.ms"},
    {"socket.keepalive.enable"},
    {"check.crcs", Role::Consumer},
    {"fetch.max.bytes", Role::Consumer},
    {"fetch.max.wait.ms", Role::Consumer, "fetch.wait.max.ms"},
    {"fetch.min.bytes", Role::Consumer},
    {"heartbeat.interval.ms", Role::Consumer},
    {"max.partition.fetch.bytes", Role::Consumer},
    {"max.poll.interval.ms", Role::Consumer},
    {"session.timeout.ms", Role::Consumer},
    {"batch.size", Role::Producer},
    {"compression.type", Role::Producer},
    {"linger.ms", Role::Producer},
    {"max.request.size", Role::Producer, "message.max.bytes"},
    {"request.timeout.ms", Role::Producer},
});

bool take_prefix(std::string_view& name, std::string_view prefix) {
    const bool found = name.starts_with(prefix);
    name.remove_prefix(found ? prefix.size() : 0);
    return found;
}

struct ClientSetting {
    std::string_view property;
    std::optional<Role> role;
    /// Of two settings for one property, the one with the more prefixes counts.
    int rank = 0;
};

std::optional<ClientSetting> parse(std::string_view name) {
    ClientSetting setting{.rank = take_prefix(name, "ksql.streams.") ? 1 : 0};
    if (take_prefix(name, "producer.")) {
        setting.role = Role::Producer;
    } else if (take_prefix(name, "consumer.") || take_prefix(name, "main.consumer.")) {
        setting.role = Role::Consumer;
    } else if (take_prefix(name, "admin.")) {
        setting.role = Role::Admin;
    }
    setting.rank += setting.role ? 2 : 0;
    setting.property = name;
    if (name.starts_with("ssl.client.") || name.starts_with("ssl.keystore.reload") ||
        name.starts_with("ssl.keystore.watch.")) {
        return std::nullopt;  // These are about ksqlDB's listeners.
    }
    if (name.starts_with("sasl.") || name.starts_with("ssl.")) {
        return setting;
    }
    const auto* const found = std::ranges::find(passed, name, &Passed::name);
    if (found == passed.end() || (setting.role && found->role && setting.role != found->role)) {
        return std::nullopt;
    }
    setting.role = setting.role ? setting.role : found->role;
    setting.property = found->renamed.empty() ? name : found->renamed;
    return setting;
}

}  // namespace

Properties client_properties(const Settings& settings, Role role) {
    Properties properties;
    std::map<std::string_view, int> ranks;
    for (const auto& [name, value] : settings.given()) {
        const auto setting = parse(name);
        if (setting && setting->role.value_or(role) == role &&
            setting->rank >= ranks[setting->property]) {
            ranks[setting->property] = setting->rank;
            properties[std::string(setting->property)] = trim(value);
        }
    }
    translate_security(properties);
    return properties;
}

}  // namespace kafka

bool is_kafka_client_setting(std::string_view name) {
    return kafka::parse(name).has_value();
}

}  // namespace weir
