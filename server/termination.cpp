#include "server/termination.h"

#include "core/text.h"
#include "functions/text/regex.h"
#include "parser/parser.h"
#include "parser/script.h"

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

void erase_service(std::unique_ptr<Node> node) {
    Broker& broker = node->broker;
    const std::string commands = command_topic(node->settings);
    const std::string slots = internal_prefix(node->settings) + "-slots";
    // TERMINATE ALL leaves those of SOURCE tables.
    const auto remaining = node->commands.current();
    for (const auto& [id, query] : remaining->queries) {
        node->engine->terminate(id);
    }
    clean_up_ended(*node->engine, *remaining, {});
    node.reset();
    broker.delete_topic(commands);
    broker.delete_topic(slots);
    broker.delete_group(slots);
}

}  // namespace weir
