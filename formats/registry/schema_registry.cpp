#include "formats/registry/schema_registry.h"

#include <map>
#include <mutex>

#include "formats/settings.h"

namespace weir {

std::shared_ptr<SchemaRegistry> open_registry(const Settings& settings) {
    static std::mutex mutex;
    static std::map<std::string, std::weak_ptr<SchemaRegistry>> opened;
    const std::string url = settings.text(setting::registry_url);
    if (url.empty()) {
        return nullptr;
    }
    const std::scoped_lock lock(mutex);
    std::shared_ptr<SchemaRegistry> registry = opened[url].lock();
    if (!registry) {
        opened[url] = registry =
            url == in_process_registry_url ? make_memory_registry() : make_http_registry(settings);
    }
    return registry;
}

}  // namespace weir
