#include "runtime/detached_context.h"

namespace weir {
namespace {

class NoStore final : public StateStore {
public:
    std::optional<BytesView> get(BytesView /*key*/) override { refuse(); }
    void put(BytesView /*key*/, BytesView /*value*/) override { refuse(); }
    void erase(BytesView /*key*/) override { refuse(); }
    void scan(BytesView /*from*/, BytesView /*to*/, const EntryVisitor& /*visit*/) override {
        refuse();
    }
    void expire_below(BytesView /*bound*/) override { refuse(); }

private:
    [[noreturn]] static void refuse() { throw std::logic_error("a store was used outside a task"); }
};

}  // namespace

StateStore& DetachedContext::store(const std::string& name, StoreKind kind) {
    static NoStore none;
    stores_.push_back({name, kind});
    return none;
}

}  // namespace weir
