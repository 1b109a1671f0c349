#include "formats/registry/schema_cache.h"

#include <algorithm>
#include <utility>

namespace weir {

std::shared_ptr<const Schema> SchemaCache::get(int32_t id) {
    const std::scoped_lock lock(mutex_);
    const auto found = schemas_.find(id);
    return found == schemas_.end() ? nullptr : found->second;
}

void SchemaCache::put(int32_t id, std::shared_ptr<const Schema> schema) {
    const std::scoped_lock lock(mutex_);
    schemas_.emplace(id, std::move(schema));
}

SchemaAnswer SchemaCache::poll(int32_t id, Time since, const std::function<void()>& wake) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = schemas_.find(id); found != schemas_.end()) {
        return {.is_known = true, .schema = found->second};
    }
    // A topic of other bytes can name any number of ids.
    constexpr size_t most_questions = 10'000;
    if (questions_.size() > most_questions) {
        std::erase_if(questions_, [](const auto& entry) { return !entry.second.is_queued; });
    }
    Question& question = questions_[id];
    if (question.denied_at >= since) {
        return {.is_known = true};
    }
    if (!question.is_queued && std::chrono::steady_clock::now() >= question.retry_at) {
        question.is_queued = true;
        queue_.push_back(id);
        if (!thread_.joinable()) {
            thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
        }
        queued_.notify_one();
    }
    // Those who find no room poll again by their clocks.
    constexpr size_t most_wakes = 256;
    if (question.is_queued && question.wakes.size() < most_wakes) {
        question.wakes.push_back(wake);
    }
    return {.failure = question.failure};
}

void SchemaCache::run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        std::vector<int32_t> ids;
        {
            std::unique_lock lock(mutex_);
            queued_.wait(lock, stop, [this] { return !queue_.empty(); });
            ids.swap(queue_);
        }
        for (const int32_t id : ids) {
            ask(id, stop);
        }
    }
}

void SchemaCache::ask(int32_t id, const std::stop_token& stop) {
    using std::chrono::milliseconds;
    const Time asked_at = std::chrono::steady_clock::now();
    std::shared_ptr<const Schema> schema;
    std::string failure;
    try {
        schema = fetch_(id, stop);
    } catch (const std::exception& error) {
        failure = error.what();
    }
    std::vector<std::function<void()>> wakes;
    {
        const std::scoped_lock lock(mutex_);
        Question& question = questions_[id];
        wakes.swap(question.wakes);
        if (schema) {
            schemas_.emplace(id, std::move(schema));
            questions_.erase(id);
        } else if (failure.empty()) {
            question = {.denied_at = asked_at};
        } else {
            question.is_queued = false;
            question.failure = std::move(failure);
            question.delay = std::clamp(question.delay * 2, milliseconds(100), milliseconds(2000));
            question.retry_at = std::chrono::steady_clock::now() + question.delay;
        }
    }
    for (const auto& wake : wakes) {
        wake();
    }
}

}  // namespace weir
