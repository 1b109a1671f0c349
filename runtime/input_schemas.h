#pragma once

#include <functional>
#include <memory>
#include <string>

#include "formats/registry/schema_registry.h"
#include "runtime/operator.h"

namespace weir {

/// Gives one input's decoders their schemas, and never keeps its worker waiting.
class InputSchemas final : public WriterSchemas {
public:
    /// `wake` is called, from any thread, when the registry has answered.
    InputSchemas(TaskContext& task, std::function<void()> wake)
        : task_(task), wake_(std::move(wake)) {}

    /// Call it when records have arrived. Their ids may be newer than the registry's last "no".
    void note_arrival() { arrived_at_ = std::chrono::steady_clock::now(); }

    /// While it throws Unavailable, the query shows why, unless the registry is merely slow.
    std::shared_ptr<const Schema> find(int32_t id) override;

    /// Whether `find` would throw again for the id that it last threw for.
    bool is_waiting() { return awaited_ && !ask(*awaited_).is_known; }

private:
    SchemaAnswer ask(int32_t id);

    TaskContext& task_;
    std::function<void()> wake_;
    std::shared_ptr<SchemaRegistry> registry_;
    SchemaRegistry::Time arrived_at_ = std::chrono::steady_clock::now();
    std::optional<int32_t> awaited_;
    std::shared_ptr<const std::string> cause_;
};

}  // namespace weir
