#pragma once

#include <map>
#include <optional>
#include <string>

#include "formats/registry/schema_registry.h"
#include "planner/planner.h"

// The three ways in which the planner's questions about schemas are answered.
namespace weir {

/// By question, such as "latest orders-value". The answer to a `publish` has only an id.
using SchemaAnswers = std::map<std::string, std::optional<RegisteredSchema>>;

/// Asks the registry each question once, and registers what is published.
class LiveSchemas : public SchemaLookup {
public:
    /// The registry may be null, and outlives this.
    explicit LiveSchemas(SchemaRegistry* registry) : registry_(registry) {}

    /// For a PlanContext: null if there is no registry.
    SchemaLookup* lookup() { return registry_ != nullptr ? this : nullptr; }

    std::optional<RegisteredSchema> latest(const std::string& subject) override;
    std::optional<RegisteredSchema> with_id(int32_t id) override;
    int32_t publish(const std::string& subject, const Schema& schema) override;

    const SchemaAnswers& answers() const { return answers_; }

protected:
    SchemaRegistry* registry_;

private:
    SchemaAnswers answers_;
};

/// Changes nothing. It only checks what is published, and then answers as if it were registered.
class TrialSchemas final : public LiveSchemas {
public:
    using LiveSchemas::LiveSchemas;

    std::optional<RegisteredSchema> latest(const std::string& subject) override;
    int32_t publish(const std::string& subject, const Schema& schema) override;

    void remove(const std::string& subject) { changed_[subject].reset(); }
    bool has_published() const { return has_published_; }

private:
    /// The latest versions that subjects would have.
    std::map<std::string, std::optional<RegisteredSchema>> changed_;
    bool has_published_ = false;
};

/// Gives the answers of a command's first run, which outlive it.
class RecordedSchemas final : public SchemaLookup {
public:
    explicit RecordedSchemas(const SchemaAnswers& answers) : answers_(answers) {}

    std::optional<RegisteredSchema> latest(const std::string& subject) override;
    std::optional<RegisteredSchema> with_id(int32_t id) override;
    int32_t publish(const std::string& subject, const Schema& schema) override;

private:
    const std::optional<RegisteredSchema>& answer(const std::string& question) const;

    const SchemaAnswers& answers_;
};

}  // namespace weir
