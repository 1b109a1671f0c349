#include "rest/command_history.h"

#include <algorithm>
#include <utility>

#include "core/json_text.h"
#include "core/text.h"
#include "rest/service.h"

namespace weir::rest {
namespace {

constexpr size_t kept_commands = 1000;

std::string without_backticks(std::string_view id) {
    std::string key(id);
    std::erase(key, '`');
    return key;
}

}  // namespace

void CommandHistory::note(std::span<const Entity> entities) {
    const std::scoped_lock lock(mutex_);
    for (const Entity& entity : entities) {
        if (const auto* command = std::get_if<CommandStatus>(&entity.result)) {
            commands_[without_backticks(command->id)] = *command;
        }
        if (commands_.size() > kept_commands) {
            commands_.erase(std::ranges::min_element(
                commands_, {}, [](const auto& entry) { return entry.second.sequence_number; }));
        }
    }
}

std::string CommandHistory::all_json() const {
    const std::scoped_lock lock(mutex_);
    std::string json = R"({"commandStatuses":{)";
    const char* separator = "";
    for (const auto& [key, command] : commands_) {
        json += std::exchange(separator, ",");
        append_json_string(json, command.id);
        json += R"(:"SUCCESS")";
    }
    return json + "}}";
}

std::string CommandHistory::status_json(std::string_view id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = commands_.find(without_backticks(id));
    if (found == commands_.end()) {
        throw StatementError(ErrorCode::NotFound, concat("This server ran no command ", id, '.'));
    }
    std::string json = R"({"status":"SUCCESS","message":)";
    append_json_string(json, found->second.message);
    return json + '}';
}

}  // namespace weir::rest
