#include "server/termination.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/text.h"
#include "functions/text/regex.h"
#include "parser/parser.h"
#include "parser/script.h"
#include "server/processing_log_setup.h"

namespace weir {
namespace {

bool was_created_by_query(const Source& source) {
    const Script script = split_script(source.statement);
    if (script.statements.empty()) {
        return false;
    }
    const std::string first(text_of(source.statement, script.statements.front()));
    return parse_statement(first).as<ast::CreateAsSelect>() != nullptr;
}

std::unique_ptr<Regex> whole_name(const std::string& pattern) {
    try {
        // Alone first, since a stray bracket could close the group around it.
        const Regex alone(pattern);
        return std::make_unique<Regex>(concat("^(?:", pattern, ")$"));
    } catch (const DataError& error) {
        throw Error(concat("nothing was terminated. In deleteTopicList: ", error.what()));
    }
}

/// A group that has members cannot be deleted. One that is dead leaves when its session ends.
void await_solitude(Engine& engine) {
    using namespace std::chrono_literals;
    const auto is_other_member = [](const NodeInfo& node) {
        return !node.is_self && node.standing == NodeInfo::Standing::Member;
    };
    const auto deadline = std::chrono::steady_clock::now() + 20s;
    while (std::ranges::any_of(engine.nodes(), is_other_member) &&
           std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(20ms);
    }
}

}  // namespace

std::vector<std::string> chosen_sink_topics(const Catalog& catalog,
                                            const std::vector<std::string>& patterns) {
    std::vector<std::string> topics;
    for (const std::string& pattern : patterns) {
        const auto regex = whole_name(pattern);
        for (const auto& [name, source] : catalog.sources()) {
            regex->reset(source->topic.name);
            if (regex->find() && was_created_by_query(*source)) {
                topics.push_back(source->topic.name);
            }
        }
    }
    return topics;
}

void erase_service(std::unique_ptr<Node> node, bool erases_topics) {
    node->peer_threads.stop();
    // TERMINATE ALL leaves those of SOURCE tables.
    const auto remaining = node->commands.current();
    for (const auto& [id, query] : remaining->queries) {
        node->engine->terminate(id);
    }
    if (!erases_topics) {
        return;
    }
    await_solitude(*node->engine);
    clean_up_ended(*node->engine, *remaining, {});
    Broker& broker = node->broker;
    const Settings& settings = node->settings;
    const std::string commands = command_topic(node->settings);
    const std::string slots = slot_topic(node->settings);
    node.reset();
    broker.delete_topic(commands);
    broker.delete_topic(slots);
    broker.delete_group(slots);
    erase_processing_log(broker, settings);
}

}  // namespace weir
