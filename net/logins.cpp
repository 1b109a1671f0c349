#include "net/logins.h"

#include <algorithm>
#include <utility>

#include <openssl/rand.h>
#include <openssl/sha.h>

#include "core/base64.h"
#include "core/error.h"
#include "core/file.h"
#include "core/log.h"
#include "net/openssl.h"

namespace weir::net {
namespace {

constexpr size_t most_remembered = 10'000;
constexpr size_t salt_size = 16;
constexpr std::chrono::seconds look_interval{1};

unsigned char* bytes_in(std::string& text) {
    return reinterpret_cast<unsigned char*>(text.data());
}

/// The name and the password.
std::optional<std::pair<std::string, std::string>> read_basic(std::string_view authorization) {
    constexpr std::string_view scheme = "Basic ";
    if (!equals_ignoring_case(authorization.substr(0, scheme.size()), scheme)) {
        return std::nullopt;
    }
    const std::string text = base64::decode(trim(authorization.substr(scheme.size()))).value_or("");
    const size_t colon = text.find(':');
    if (colon == std::string::npos) {
        return std::nullopt;
    }
    return std::pair(text.substr(0, colon), text.substr(colon + 1));
}

}  // namespace

Logins::Logins(LoginRules rules) : rules_(std::move(rules)), salt_(salt_size, '\0') {
    if (rules_.password_file.empty() && rules_.node_password.empty()) {
        users_ = std::make_shared<const Users>();
        return;
    }
    if (RAND_bytes(bytes_in(salt_), salt_size) != 1) {
        throw Error("cannot get random bytes: " + openssl::take_failure());
    }
    if (!rules_.node_password.empty()) {
        node_fingerprint_ =
            fingerprint("Basic " + base64::encode(concat(node_user, ':', rules_.node_password)));
    }
    if (!rules_.password_file.empty()) {
        file_text_ = read_file(rules_.password_file);
    }
    users_ = std::make_shared<const Users>(parse_password_file(file_text_, rules_.password_file));
}

std::string Logins::fingerprint(std::string_view text) const {
    // Looking the algorithm up would cost more than using it.
    static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    const std::string salted = concat(salt_, text);
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    if (EVP_Digest(salted.data(), salted.size(), bytes_in(digest), nullptr, sha256, nullptr) != 1) {
        throw Error("cannot compute SHA-256: " + openssl::take_failure());
    }
    return digest;
}

std::optional<Login> Logins::recall(std::string_view authorization) {
    const std::string key = fingerprint(authorization);
    if (key == node_fingerprint_) {
        return Login{Login::Outcome::Accepted, {std::string(node_user), Role::Node}};
    }
    const std::scoped_lock lock(mutex_);
    follow_file();
    if (const auto found = known_.find(key); found != known_.end()) {
        return found->second;
    }
    return wrong_.contains(key) || users_->empty() ? std::optional(Login{}) : std::nullopt;
}

Login Logins::check(std::string_view authorization) {
    // Clients that start together all wait here with the same password.
    if (auto login = recall(authorization)) {
        return std::move(*login);
    }
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const Users> users = users_;
    lock.unlock();

    Login login;
    if (const auto given = read_basic(authorization); given && !users->empty()) {
        const auto user = users->find(given->first);
        const bool exists = user != users->end();
        // A name that is not there takes as long, so that time does not tell which ones are.
        if (password_matches(given->second, (exists ? user : users->begin())->second.hash) &&
            exists) {
            login = login_of(user->first, user->second);
        } else {
            // People type their password in place of their name.
            logging::warn("a login failed, ",
                          exists ? "as " + user->first : "with an unknown name");
        }
    }

    lock.lock();
    if (users == users_) {
        const auto remember = [&](auto& entries, auto&&... entry) {
            if (entries.size() >= most_remembered) {
                entries.clear();
            }
            entries.emplace(fingerprint(authorization), entry...);
        };
        if (login.outcome == Login::Outcome::Wrong) {
            remember(wrong_);
        } else {
            remember(known_, login);
        }
    }
    return login;
}

Login Logins::login_of(const std::string& name, const User& user) const {
    const auto has = [&](std::string_view role) {
        return role == "*" || role == "**" ||
               std::ranges::find(user.roles, role) != user.roles.end();
    };
    if (has(read_only_role)) {
        return {Login::Outcome::Accepted, {name, Role::Reader}};
    }
    if (std::ranges::any_of(rules_.admin_roles, has)) {
        return {Login::Outcome::Accepted, {name, Role::Admin}};
    }
    return {Login::Outcome::NoRole, {name, Role::Reader}};
}

void Logins::follow_file() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_look_ || rules_.password_file.empty()) {
        return;
    }
    next_look_ = now + look_interval;
    const std::string before = file_text_;
    try {
        file_text_.clear();
        file_text_ = read_file(rules_.password_file);
        if (file_text_ != before) {
            users_ = std::make_shared<const Users>(
                parse_password_file(file_text_, rules_.password_file));
            known_.clear();
            wrong_.clear();
            logging::info("read ", users_->size(), " users from ", rules_.password_file);
        }
    } catch (const Error& error) {
        if (file_text_.empty()) {
            file_text_ = error.what();
        }
        if (file_text_ != before) {
            logging::error("the users stay as they were: ", error.what());
        }
    }
}

}  // namespace weir::net
