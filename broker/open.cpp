#include "broker/open.h"

#include "broker/embedded/embedded_broker.h"
#include "broker/kafka/kafka_broker.h"
#include "broker/settings.h"
#include "core/text.h"

namespace weir {

std::unique_ptr<Broker> open_broker(const Settings& settings, const std::string& log_folder,
                                    const Clock& clock) {
    if (trim(settings.text(setting::bootstrap_servers)).empty()) {
        return embedded::open(log_folder, clock);
    }
    return kafka::open(settings);
}

}  // namespace weir
