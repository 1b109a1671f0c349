#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "formats/registry/schema_registry.h"

namespace weir {
namespace {

class MemoryRegistry final : public SchemaRegistry {
public:
    std::shared_ptr<const Schema> find(int32_t id) override {
        const std::scoped_lock lock(mutex_);
        return id > 0 && id <= std::ssize(schemas_) ? schemas_[id - 1] : nullptr;
    }

    SchemaAnswer poll(int32_t id, Time /*since*/, const std::function<void()>& /*wake*/) override {
        return {.is_known = true, .schema = find(id)};
    }

    std::optional<int32_t> latest_id(const std::string& subject) override {
        const std::scoped_lock lock(mutex_);
        const std::vector<int32_t>& versions = subjects_[subject];
        return versions.empty() ? std::nullopt : std::optional(versions.back());
    }

    std::optional<int32_t> id_in(const std::string& subject, const Schema& schema) override {
        const std::scoped_lock lock(mutex_);
        const int32_t id = id_of(schema);
        return std::ranges::count(subjects_[subject], id) == 0 ? std::nullopt : std::optional(id);
    }

    void check(const std::string& /*subject*/, const Schema& /*schema*/) override {}

    int32_t add(const std::string& subject, const Schema& schema) override {
        const std::scoped_lock lock(mutex_);
        const int32_t id = id_of(schema);
        if (id > std::ssize(schemas_)) {
            schemas_.push_back(std::make_shared<const Schema>(schema));
        }
        if (std::ranges::count(subjects_[subject], id) == 0) {
            subjects_[subject].push_back(id);
        }
        return id;
    }

    void remove(const std::string& subject) override {
        const std::scoped_lock lock(mutex_);
        subjects_.erase(subject);
    }

private:
    /// The next free id for a new schema.
    int32_t id_of(const Schema& schema) const {
        const auto found =
            std::ranges::find_if(schemas_, [&](const auto& known) { return *known == schema; });
        return static_cast<int32_t>(found - schemas_.begin()) + 1;
    }

    std::mutex mutex_;
    std::vector<std::shared_ptr<const Schema>> schemas_;
    std::map<std::string, std::vector<int32_t>> subjects_;
};

}  // namespace

std::shared_ptr<SchemaRegistry> make_memory_registry() {
    return std::make_shared<MemoryRegistry>();
}

}  // namespace weir
