#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "net/password_file.h"
#include "net/request.h"

namespace weir::net {

/// The user as whom nodes log in to each other. No password file can hold it, for its blank.
inline constexpr std::string_view node_user = "weir node";

struct LoginRules {
    /// Empty if users do not log in.
    std::string password_file;
    /// Those that make a user an admin. "*" and "**" stand for any.
    std::vector<std::string> admin_roles = {std::string(admin_role)};
    /// Empty if no node can log in.
    std::string node_password;
};

struct Login {
    enum class Outcome : uint8_t { Accepted, Wrong, NoRole };

    Outcome outcome = Outcome::Wrong;
    Caller caller;
};

/// Checks Authorization headers, and remembers each outcome until the password file changes, which
/// it notices within a second. Any thread may call it.
class Logins {
public:
    /// Throws Error if the file cannot be used.
    explicit Logins(LoginRules rules);

    /// None if only `check` can tell.
    std::optional<Login> recall(std::string_view authorization);
    /// Takes as long as the password's hash is meant to.
    Login check(std::string_view authorization);

private:
    std::string fingerprint(std::string_view text) const;
    void follow_file();
    Login login_of(const std::string& name, const User& user) const;

    LoginRules rules_;
    std::string salt_;
    std::string node_fingerprint_;

    std::mutex mutex_;
    std::chrono::steady_clock::time_point next_look_;
    /// The file as it was last read, or why it could not be.
    std::string file_text_;
    std::shared_ptr<const Users> users_;
    /// By fingerprint, so that no password stays in memory. Wrong ones cannot crowd out the others.
    std::unordered_map<std::string, Login> known_;
    std::unordered_set<std::string> wrong_;
};

}  // namespace weir::net
