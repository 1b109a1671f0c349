#pragma once

#include <functional>
#include <istream>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "cli/console.h"
#include "core/error.h"
#include "net/client.h"
#include "parser/script.h"

namespace weir::cli {

/// Ctrl-C came while the server was working on something other than a push query.
class Interrupted : public Error {
public:
    using Error::Error;
};

struct SessionOptions {
    Variables variables;
    /// The server ends each push query when it has caught up.
    bool queries_end = false;
    /// Called before each SELECT and PRINT.
    std::function<void()> before_query;
};

/// Runs statements and the CLI's own commands against one server, and keeps what SET and DEFINE
/// have said. Whatever fails throws Error.
class Session {
public:
    Session(net::Client& client, Console& console, SessionOptions options)
        : client_(&client), console_(&console), options_(std::move(options)) {}

    void run_statement(const std::string& sql);
    /// False if the line is none of `help`, `exit` and the like.
    bool run_command(std::string_view line);
    bool has_exited() const { return exited_; }

    /// These stop at the first error, which names its line.
    void run_script(std::istream& input);
    void run_file(const std::string& path);

    std::string server_version();
    /// Of streams, tables, columns and functions.
    std::set<std::string> known_names();

private:
    void run_locally(const std::string& sql);
    void set_property(const std::string& name, const std::optional<std::string>& value);
    void set_variable(const std::string& name, const std::optional<std::string>& value);
    void set_output(std::string_view format);
    void run_query(const std::string& sql, bool is_print);
    net::Call make_call(std::string target, std::string_view sql) const;
    /// The body of a successful reply.
    std::string send(net::Call call);

    net::Client* client_;
    Console* console_;
    SessionOptions options_;
    std::map<std::string, std::string> properties_;
    int open_files_ = 0;
    bool exited_ = false;
};

}  // namespace weir::cli
