#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// A line is `name:hash[,role...]`, so a file that `htpasswd -B` wrote is one too.
namespace weir::net {

inline constexpr std::string_view admin_role = "admin";
inline constexpr std::string_view read_only_role = "read-only";

struct User {
    /// As crypt(3) writes it.
    std::string hash;
    /// `admin_role` if the line names none.
    std::vector<std::string> roles;
};

using Users = std::map<std::string, User, std::less<>>;

/// Throws Error, with `path` and the line but none of its text, which may be a password.
Users parse_password_file(std::string_view text, std::string_view path);

/// A line for the file, with the password under bcrypt. Throws Error for what cannot be one.
std::string password_line(std::string_view name, const std::string& password,
                          std::string_view role);

/// Slow on purpose: tens of milliseconds.
bool password_matches(const std::string& password, const std::string& hash);

}  // namespace weir::net
