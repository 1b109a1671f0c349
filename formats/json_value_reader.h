#pragma once

#include <memory>
#include <vector>

#include "core/value.h"
#include "formats/json_format.h"
#include "formats/json_scanner.h"

namespace weir {

class JsonObjectReader;

/// Reads any JSON value as one SQL type, with ksqlDB's coercions.
class JsonValueReader {
public:
    JsonValueReader(Type type, JsonDialect dialect);
    JsonValueReader(JsonValueReader&&) noexcept;
    ~JsonValueReader();

    const Type& type() const { return type_; }

    /// Throws DataError.
    Value read(JsonScanner& in);

private:
    Value read_number(JsonScanner& in) const;
    Value read_array(JsonScanner& in);
    Value read_map(JsonScanner& in);
    Value read_entries(JsonScanner& in);
    Value read_struct(JsonScanner& in);
    Value collected(Arena& arena) const;

    Type type_;
    std::unique_ptr<JsonValueReader> element_;
    /// Of a struct, or of a map's entry.
    std::unique_ptr<JsonObjectReader> fields_;
    /// Of a struct that stands for a union.
    std::vector<JsonValueReader> branches_;
    std::vector<Value> items_;
};

/// "a string", "an array" and so on.
std::string_view describe(JsonToken token);

}  // namespace weir
