#pragma once

#include "broker/kafka/client_settings.h"

namespace weir::kafka {

/// Turns the `ssl.*` and `sasl.*` settings of Java's client into librdkafka's, which reads the
/// stores. As in Java, those that `security.protocol` does not call for are dropped. Throws Error,
/// without any secret, for what librdkafka cannot do.
void translate_security(Properties& properties);

}  // namespace weir::kafka
