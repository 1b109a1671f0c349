#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/type.h"

namespace weir {

/// A schema as a Schema Registry holds it, with all that it refers to.
struct Schema {
    struct Reference {
        /// As the referring schema spells it: an Avro full name, a Protobuf import, a JSON `$ref`.
        std::string name;
        std::string subject;
        int32_t version = 0;
        std::string text;
        /// False if only other references refer to it.
        bool is_direct = true;

        bool operator==(const Reference&) const = default;
    };

    /// "AVRO", "PROTOBUF" or "JSON".
    std::string type;
    std::string text;
    /// Direct and indirect ones, each once, and each after those that it refers to.
    std::vector<Reference> references;

    bool operator==(const Schema&) const = default;
};

/// How the key or the value of a topic's records holds its columns.
struct FormatSpec {
    /// "JSON", "KAFKA" and so on.
    std::string name;
    std::vector<Field> columns;
    bool is_key = false;
    /// The only column is written bare, with no object around it.
    bool unwrapped = false;
    /// What only some formats take, such as "DELIMITER".
    std::map<std::string, std::string> options;

    /// For a format with a registry: the id that is written before each key or value.
    int32_t schema_id = 0;
    /// The schema with that id. Null: it is the one that the format makes of the columns.
    std::shared_ptr<const Schema> schema;

    /// An id stands for its schema.
    bool operator==(const FormatSpec& other) const {
        return name == other.name && columns == other.columns && is_key == other.is_key &&
               unwrapped == other.unwrapped && options == other.options &&
               schema_id == other.schema_id;
    }
};

}  // namespace weir
