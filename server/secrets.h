#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// Whether a value must never be shown or stored.
bool is_secret(std::string_view name, std::string_view value);

/// Values to keep out of replies and logs, wherever an error might quote them.
class Secrets {
public:
    /// Notes the value if `is_secret` says that it is one.
    void add(std::string_view name, std::string_view value);
    /// Notes those in statements about connectors, settings and variables. They need not parse.
    void add_sql(std::string_view sql);

    /// With "[hidden]" in place of each.
    std::string hidden(std::string_view text) const;
    /// With a star for each of their bytes, so that places in the text stay where they are.
    std::string starred(std::string_view text) const;

private:
    void note(std::string_view secret);
    std::vector<bool> find_in(std::string_view text) const;

    std::vector<std::string> values_;
};

/// The statement with its secrets hidden.
std::string without_secrets(std::string_view sql);

}  // namespace weir
