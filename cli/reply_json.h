#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/text.h"

// For the files of this folder that read the server's JSON, and for no header.
namespace weir::cli {

using Json = nlohmann::ordered_json;

/// Null if it is missing, so that an older or newer server's reply still prints.
const Json& at(const Json& object, const char* name);

/// Null is empty, and an array is its items between commas.
std::string text(const Json& value);
std::string text(const Json& object, const char* name);

/// Throws Error if the body is no JSON, or not what `read` takes it for.
template <typename Read>
auto read_reply(std::string_view body, Read read) {
    try {
        return read(Json::parse(body));
    } catch (const Json::exception&) {
        throw Error(concat("The server's reply is not in ksqlDB's format: ", body.substr(0, 200)));
    }
}

}  // namespace weir::cli
