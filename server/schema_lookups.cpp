#include "server/schema_lookups.h"

#include <utility>

#include "core/text.h"

namespace weir {
namespace {

// These are stored in the command log.
std::string latest_question(const std::string& subject) {
    return "latest " + subject;
}

std::string id_question(int32_t id) {
    return concat("id ", id);
}

std::string publish_question(const std::string& subject) {
    return "publish " + subject;
}

std::optional<RegisteredSchema> fetch(SchemaRegistry& registry, std::optional<int32_t> id) {
    std::shared_ptr<const Schema> schema = id ? registry.find(*id) : nullptr;
    if (!id || !schema) {
        return std::nullopt;
    }
    return RegisteredSchema{*id, std::move(schema)};
}

template <typename Ask>
const std::optional<RegisteredSchema>& once(SchemaAnswers& answers, const std::string& question,
                                            const Ask& ask) {
    const auto found = answers.find(question);
    return (found != answers.end() ? found : answers.emplace(question, ask()).first)->second;
}

}  // namespace

std::optional<RegisteredSchema> LiveSchemas::latest(const std::string& subject) {
    return once(answers_, latest_question(subject),
                [&] { return fetch(*registry_, registry_->latest_id(subject)); });
}

std::optional<RegisteredSchema> LiveSchemas::with_id(int32_t id) {
    return once(answers_, id_question(id), [&] { return fetch(*registry_, id); });
}

int32_t LiveSchemas::publish(const std::string& subject, const Schema& schema) {
    const auto ask = [&] {
        // Looking it up first needs no right to write.
        const std::optional<int32_t> known = registry_->id_in(subject, schema);
        return RegisteredSchema{known ? *known : registry_->add(subject, schema)};
    };
    return once(answers_, publish_question(subject), ask).value_or(RegisteredSchema()).id;
}

std::optional<RegisteredSchema> TrialSchemas::latest(const std::string& subject) {
    const auto found = changed_.find(subject);
    return found != changed_.end() ? found->second : LiveSchemas::latest(subject);
}

int32_t TrialSchemas::publish(const std::string& subject, const Schema& schema) {
    has_published_ = true;
    if (!changed_.contains(subject)) {
        // An earlier version need not be compatible with the latest.
        if (const std::optional<int32_t> known = registry_->id_in(subject, schema)) {
            return *known;
        }
        registry_->check(subject, schema);
    }
    changed_[subject] = RegisteredSchema{0, std::make_shared<const Schema>(schema)};
    return 0;
}

std::optional<RegisteredSchema> RecordedSchemas::latest(const std::string& subject) {
    return answer(latest_question(subject));
}

std::optional<RegisteredSchema> RecordedSchemas::with_id(int32_t id) {
    return answer(id_question(id));
}

int32_t RecordedSchemas::publish(const std::string& subject, const Schema& /*schema*/) {
    return answer(publish_question(subject)).value_or(RegisteredSchema()).id;
}

const std::optional<RegisteredSchema>& RecordedSchemas::answer(const std::string& question) const {
    const auto found = answers_.find(question);
    if (found == answers_.end()) {
        throw Error(concat("it now asks the Schema Registry for '", question,
                           "', which it did not at first."));
    }
    return found->second;
}

}  // namespace weir
