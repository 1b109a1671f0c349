#include "app/scratch.h"

#include <cstdlib>

#include "core/log.h"
#include "formats/registry/schema_registry.h"
#include "formats/settings.h"
#include "runtime/settings.h"
#include "server/settings.h"

namespace weir {

Scratch::Scratch()
    : signals_([this](int signal) {
          logging::set_level(logging::Level::Off);
          remove_folder(folder_.path());
          std::_Exit(signal_status(signal));
      }) {}

Settings Scratch::settings() const {
    Settings settings;
    settings.set(setting::data_dir.info().name, folder_.path() + "/data");
    settings.set(setting::offset_reset.info().name, "earliest");
    settings.set(setting::registry_url.info().name, in_process_registry_url);
    return settings;
}

}  // namespace weir
