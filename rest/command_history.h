#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "rest/entity.h"

namespace weir::rest {

/// The latest commands that this server has answered, for /status. A command has always finished
/// when it is answered, so there is nothing here for another server to learn. Any thread may call
/// it.
class CommandHistory {
public:
    void note(std::span<const Entity> entities);

    std::string all_json() const;
    /// The name in the id may lack its backticks. Throws StatementError if there is none.
    std::string status_json(std::string_view id) const;

private:
    mutable std::mutex mutex_;
    /// By id, without backticks.
    std::map<std::string, CommandStatus> commands_;
};

}  // namespace weir::rest
