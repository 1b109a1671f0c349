#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/settings.h"
#include "formats/format.h"

namespace weir {

/// What is known so far of the schema with some id.
struct SchemaAnswer {
    /// The registry has answered.
    bool is_known = false;
    /// Null if it has no such schema.
    std::shared_ptr<const Schema> schema;
    /// Why the last attempt to ask it failed, if it did.
    std::string failure;
};

/// A Schema Registry. Any thread may call it. All calls but `poll` wait for the registry, and throw
/// Unavailable while it is down, and Error if it refuses.
class SchemaRegistry : public WriterSchemas {
public:
    using Time = std::chrono::steady_clock::time_point;

    /// As `find`, for a thread that must not wait. Until the answer is known it is asked for in the
    /// background, as long as polls come, and `wake` is called after each attempt. An id may be
    /// registered at any time, so a "no" counts only if it was asked for after `since`.
    virtual SchemaAnswer poll(int32_t id, Time since, const std::function<void()>& wake) = 0;

    /// The id of a subject's latest version. None if there is no such subject.
    virtual std::optional<int32_t> latest_id(const std::string& subject) = 0;
    /// None unless the schema is a version of the subject.
    virtual std::optional<int32_t> id_in(const std::string& subject, const Schema& schema) = 0;

    /// Throws Error if the subject's compatibility level does not allow the schema.
    virtual void check(const std::string& subject, const Schema& schema) = 0;
    /// Makes the schema a version of the subject, unless it is one, and returns its id.
    virtual int32_t add(const std::string& subject, const Schema& schema) = 0;
    /// Deletes a subject, if it exists. Its ids can still be read.
    virtual void remove(const std::string& subject) = 0;
};

/// The URL of a registry in this process, which lasts while anything holds it, and allows any
/// change of schema.
inline constexpr std::string_view in_process_registry_url = "mock://weir";

/// Null if the settings name none. All who hold the registry of one URL share it, with its cache
/// and connections. Throws Error for settings that are wrong, and does no I/O but to read keys.
std::shared_ptr<SchemaRegistry> open_registry(const Settings& settings);

/// Call these through `open_registry`.
std::shared_ptr<SchemaRegistry> make_http_registry(const Settings& settings);
std::shared_ptr<SchemaRegistry> make_memory_registry();

}  // namespace weir
