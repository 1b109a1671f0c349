#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/registry/schema_registry.h"

namespace weir {

/// Shows keys and values by the schemas that they name, with no columns to go by.
class SchemaPrinter {
public:
    /// The registry may be null, and outlives this.
    explicit SchemaPrinter(SchemaRegistry* registry) : registry_(registry) {}

    /// As JSON. None unless the bytes are in that format, and the registry has their schema.
    std::optional<std::string> text(std::string_view format, BytesView bytes);

private:
    struct Reader {
        FormatSpec spec;
        Type type;
        /// Null if the id is of no use.
        std::unique_ptr<Decoder> decoder;
    };

    Reader open(std::string_view format, int32_t id) const;

    SchemaRegistry* registry_;
    std::map<std::pair<std::string_view, int32_t>, Reader> readers_;
};

}  // namespace weir
