#include "runtime/input_schemas.h"

#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "formats/settings.h"

namespace weir {

std::shared_ptr<const Schema> InputSchemas::find(int32_t id) {
    SchemaAnswer answer = ask(id);
    if (!answer.is_known) {
        throw Unavailable(concat("schema ", id, " has not arrived"));
    }
    return std::move(answer.schema);
}

SchemaAnswer InputSchemas::ask(int32_t id) {
    if (!registry_) {
        registry_ = open_registry(task_.settings());
    }
    SchemaAnswer answer{.failure = concat(setting::registry_url.info().name, " is not set.")};
    if (registry_) {
        answer = registry_->poll(id, arrived_at_, wake_);
    }
    awaited_ = answer.is_known ? std::nullopt : std::optional(id);
    if (answer.failure.empty()) {
        cause_ = nullptr;
    } else if (std::string cause = concat("waiting for schema ", id, ": ", answer.failure);
               !cause_ || *cause_ != cause) {
        auto next = std::make_shared<const std::string>(std::move(cause));
        task_.show_wait(next);
        cause_ = std::move(next);
    }
    return answer;
}

}  // namespace weir
