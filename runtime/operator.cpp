#include "runtime/operator.h"

#include "core/text.h"
#include "runtime/expiring_store.h"
#include "runtime/query_counters.h"

namespace weir {

ExpiringStore& TaskContext::expiring_store(const std::string& name, int64_t ttl) {
    return *expiring_stores_.emplace_back(
        std::make_shared<ExpiringStore>(store(name, StoreKind::Plain), ttl, clock(),
                                        note("expiry/" + name), counters().expired_rows));
}

StateStore& TaskContext::keyed_store(const std::string& name, std::optional<int64_t> ttl) {
    return ttl ? expiring_store(name, *ttl) : store(name, StoreKind::Plain);
}

bool TaskContext::sweep_stores() {
    bool has_more = false;
    for (const auto& each : expiring_stores_) {
        const ExpiringStore::Progress progress = each->sweep();
        if (progress.has_erased) {
            mark_dirty();
        }
        has_more = has_more || progress.has_more;
    }
    return has_more;
}

void TaskContext::reject_as_too_large(size_t bytes, const Change& change,
                                      const plan::Shape& shape) {
    reject({.fault = Fault::Refusal,
            .cause = concat("the row takes ", bytes, " bytes, and one in a changelog or a ",
                            "repartition may take at most ", most_row_bytes_),
            .change = change,
            .shape = shape});
}

}  // namespace weir
