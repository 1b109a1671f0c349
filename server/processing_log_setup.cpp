#include "server/processing_log_setup.h"

#include "core/log.h"
#include "runtime/processing_log.h"
#include "runtime/settings.h"
#include "server/authoring.h"
#include "server/settings.h"

namespace weir {
namespace {

std::optional<TopicSpec> own_topic(const Settings& settings) {
    const bool creates = settings.flag(setting::processing_log_creates_topic) ||
                         settings.flag(setting::processing_log_creates_stream);
    return creates ? processing_log_topic(settings) : std::nullopt;
}

void create_stream(Node& node, const std::string& topic) {
    const std::string sql =
        concat("CREATE STREAM IF NOT EXISTS ", node.settings.text(setting::processing_log_stream),
               " (", processing_log_columns(), ") WITH (KAFKA_TOPIC='", topic,
               "', KEY_FORMAT='KAFKA', VALUE_FORMAT='JSON');");
    try {
        run_command(node, prepare_request({.sql = sql}, node.settings).statements.front());
    } catch (const Unavailable&) {
        throw;
    } catch (const Error& error) {
        throw Error(concat("the processing log's stream cannot be created. Check ",
                           setting::processing_log_stream.info().name, ": ", error.what()));
    }
}

}  // namespace

void set_up_processing_log(Node& node) {
    if (const auto written = processing_log_topic(node.settings)) {
        node.refuse_internal(written->name);
    }
    const std::optional<TopicSpec> topic = own_topic(node.settings);
    if (!topic) {
        return;
    }
    if (!node.broker.find_topic(topic->name)) {
        node.broker.create_topic(*topic);
    }
    if (!node.settings.flag(setting::processing_log_creates_stream)) {
        return;
    }
    if (node.settings.text(setting::queries_file).empty()) {
        create_stream(node, topic->name);
    } else {
        logging::warn("a headless server creates no stream over its processing log");
    }
}

void erase_processing_log(Broker& broker, const Settings& settings) {
    if (const auto topic = own_topic(settings)) {
        broker.delete_topic(topic->name);
    }
}

}  // namespace weir
