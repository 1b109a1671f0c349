#pragma once

#include <span>
#include <string>
#include <string_view>

#include "net/response.h"
#include "rest/service.h"

// The JSON of replies, in ksqlDB's shapes. Bytes that are not UTF-8 become U+FFFD.
namespace weir::rest {

inline constexpr const char* json_type = "application/json";
inline constexpr const char* delimited_type = "application/vnd.ksqlapi.delimited.v1";

std::string entities_json(std::span<const Entity> entities);
std::string info_json(const ServerInfo& info);
std::string metadata_json(const ServerInfo& info);
std::string cluster_id_json(const ServerInfo& info);
std::string health_json(std::span<const HealthCheck> checks);
bool is_healthy(std::span<const HealthCheck> checks);

/// Each column's name and schema.
std::string fields_json(std::span<const Column> columns);

/// For a catch block: what the exception means to a client. With `sql`, it arose in running that.
StatementError current_error(const std::string& sql = {});

/// `done` are the results of the statements before the one that failed.
std::string error_json(const StatementError& error, std::span<const Entity> done = {});

/// With the HTTP status that the error's code stands for.
void send_error(net::Response& response, const StatementError& error,
                std::span<const Entity> done = {});

}  // namespace weir::rest
