#include "net/password_file.h"

#include <algorithm>
#include <array>
#include <memory>

#include <crypt.h>
#include <openssl/crypto.h>

#include "core/error.h"
#include "core/text.h"

namespace weir::net {
namespace {

constexpr unsigned long bcrypt_cost = 10;
/// It ignores what follows.
constexpr size_t bcrypt_longest = 72;

bool is_name(std::string_view name) {
    return !name.empty() && !name.starts_with('#') && std::ranges::none_of(name, [](char letter) {
        return letter == ':' || static_cast<unsigned char>(letter) <= ' ';
    });
}

bool is_strong_hash(const std::string& hash) {
    static constexpr auto kinds =
        std::to_array<std::string_view>({"$2a$", "$2b$", "$2y$", "$y$", "$5$", "$6$"});
    return std::ranges::any_of(kinds, [&](auto kind) { return hash.starts_with(kind); }) &&
           crypt_checksalt(hash.c_str()) != CRYPT_SALT_INVALID;
}

/// Empty if it fails.
std::string hash_of(const std::string& password, const char* salt) {
    const auto scratch = std::make_unique<crypt_data>();
    const char* hash = crypt_rn(password.c_str(), salt, scratch.get(), sizeof(crypt_data));
    return hash == nullptr ? "" : hash;
}

}  // namespace

Users parse_password_file(std::string_view text, std::string_view path) {
    Users users;
    size_t number = 0;
    for (const std::string_view whole : split(text, '\n')) {
        ++number;
        const std::string_view line = trim(whole);
        if (line.empty() || line.starts_with('#')) {
            continue;
        }
        const size_t colon = line.find(':');
        const std::string_view name = trim(line.substr(0, colon));
        if (colon == std::string_view::npos || !is_name(name)) {
            throw Error(concat(path, ':', number, ": a line must be name:hash or name:hash,role"));
        }
        User user;
        for (const std::string_view part : split(line.substr(colon + 1), ',')) {
            user.roles.emplace_back(trim(part));
        }
        if (user.roles.empty() || !is_strong_hash(user.roles.front())) {
            throw Error(concat(path, ':', number, ": the password of ", name,
                               " is not a bcrypt, yescrypt or SHA-2 crypt hash. Set it with `weir "
                               "user add` or `htpasswd -B`."));
        }
        user.hash = user.roles.front();
        user.roles.erase(user.roles.begin());
        if (user.roles.empty()) {
            user.roles.emplace_back(admin_role);
        }
        if (!users.emplace(name, std::move(user)).second) {
            throw Error(concat(path, ':', number, ": ", name, " is there twice"));
        }
    }
    return users;
}

std::string password_line(std::string_view name, const std::string& password,
                          std::string_view role) {
    if (!is_name(name)) {
        throw Error("a user's name cannot be empty, start with #, or hold a blank or a colon");
    }
    if (password.empty() || password.size() > bcrypt_longest ||
        password.find('\0') != std::string::npos) {
        throw Error(concat("a password is text of 1 to ", bcrypt_longest, " bytes"));
    }
    std::array<char, CRYPT_GENSALT_OUTPUT_SIZE> room{};
    const char* salt = crypt_gensalt_rn("$2y$", bcrypt_cost, nullptr, 0, room.data(), room.size());
    const std::string hash = salt == nullptr ? "" : hash_of(password, salt);
    if (hash.empty()) {
        throw Error("this system's libcrypt cannot make a bcrypt hash");
    }
    return concat(name, ':', hash, ',', role);
}

bool password_matches(const std::string& password, const std::string& hash) {
    const std::string found = hash_of(password, hash.c_str());
    return password.find('\0') == std::string::npos && found.size() == hash.size() &&
           CRYPTO_memcmp(found.data(), hash.data(), hash.size()) == 0;
}

}  // namespace weir::net
