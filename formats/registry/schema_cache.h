#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "formats/registry/schema_registry.h"

namespace weir {

/// Schemas by their ids, which never change, and the thread that fetches them for `poll`. Any
/// thread may call it.
class SchemaCache {
public:
    using Time = SchemaRegistry::Time;
    /// Gives null for an unknown id, and throws if there is no answer.
    using Fetch = std::function<std::shared_ptr<const Schema>(int32_t, const std::stop_token&)>;

    explicit SchemaCache(Fetch fetch) : fetch_(std::move(fetch)) {}

    /// Null if it is not here.
    std::shared_ptr<const Schema> get(int32_t id);
    void put(int32_t id, std::shared_ptr<const Schema> schema);

    /// As SchemaRegistry's.
    SchemaAnswer poll(int32_t id, Time since, const std::function<void()>& wake);

private:
    /// An id that was polled, and has no schema here.
    struct Question {
        /// When the registry was last asked and said that it has none.
        Time denied_at = Time::min();
        std::string failure;
        std::chrono::milliseconds delay{0};
        Time retry_at;
        bool is_queued = false;
        std::vector<std::function<void()>> wakes;
    };

    void run(const std::stop_token& stop);
    void ask(int32_t id, const std::stop_token& stop);

    Fetch fetch_;
    std::mutex mutex_;
    std::condition_variable_any queued_;
    std::map<int32_t, std::shared_ptr<const Schema>> schemas_;
    std::map<int32_t, Question> questions_;
    std::vector<int32_t> queue_;
    /// Started by the first poll that needs it.
    std::jthread thread_;
};

}  // namespace weir
