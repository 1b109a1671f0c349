#include "runtime/detached_context.h"

namespace weir {
StateStore& DetachedContext::store(const std::string& name, StoreKind kind) {
    stores_.push_back({name, kind});
    return contents_[name];
}

}  // namespace weir
