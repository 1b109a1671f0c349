#include "server/secrets.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/text.h"
#include "parser/lexer.h"

namespace weir {
namespace {

/// Each costs a search of the text, and no real request has as many.
constexpr size_t most_secrets = 256;

/// What a secret follows within a longer value.
constexpr auto secret_leads = std::to_array<std::string_view>(
    {"password=", "pwd=", "secret=", "token=", "apikey=", "api_key=", "accountkey=", "bearer ",
     "authorization:"});

bool is_in_word(std::string_view text, size_t index) {
    return index < text.size() && std::isalnum(static_cast<unsigned char>(text[index])) != 0;
}

/// As it is written between its quotes.
std::string_view content_of(const Token& token) {
    if (token.kind == TokenKind::String || token.kind == TokenKind::QuotedName) {
        return token.text.substr(1, token.text.size() - 2);
    }
    return token.text.substr(token.kind == TokenKind::Unclosed ? 1 : 0);
}

/// Elsewhere, `token = 'x'` is a comparison of a column.
bool starts_properties(const Token& token, size_t position) {
    constexpr size_t latest_keyword = 4;
    const auto is = [&](std::string_view word) { return equals_ignoring_case(token.text, word); };
    return position <= latest_keyword &&
           (is("CONNECTOR") || is("SYSTEM") || (position == 0 && (is("SET") || is("DEFINE"))));
}

}  // namespace

bool is_secret(std::string_view name, std::string_view value) {
    static constexpr auto marks = std::to_array<std::string_view>(
        {"passw", "pwd", "passphrase", "secret", "jaas", "token", "credential", "user.info",
         "key.pem", "keystore.key", "api.key", "apikey", "access.key", "account.key", "private.key",
         "keyfile", "authorization", "connection.string", "oauthbearer.config"});
    std::string lower = to_lower(name);
    std::ranges::replace_if(lower, [](char c) { return c == '_' || c == '-'; }, '.');
    const auto is_named = [&](std::string_view mark) {
        return lower.find(mark) != std::string::npos;
    };
    const std::string text = to_lower(value);
    const auto holds = [&](std::string_view mark) { return text.find(mark) != std::string::npos; };
    const bool is_url = is_named("url") || is_named("uri") || holds("://") || holds("jdbc:");
    return (is_url && holds("@")) || std::ranges::any_of(secret_leads, holds) ||
           std::ranges::any_of(marks, is_named);
}

void Secrets::note(std::string_view secret) {
    if (!secret.empty() && secret != "true" && secret != "false" && values_.size() < most_secrets &&
        std::ranges::find(values_, secret) == values_.end()) {
        values_.emplace_back(secret);
    }
}

void Secrets::add(std::string_view name, std::string_view value) {
    if (!is_secret(name, value)) {
        return;
    }
    note(value);
    // An error may quote just the password of a URL or of a JAAS entry.
    const size_t at = value.rfind('@');
    if (const size_t colon = value.rfind(':', at); at != std::string_view::npos && colon < at) {
        const std::string_view login = value.substr(colon + 1, at - colon - 1);
        note(login);
        if (!login.starts_with("//")) {
            note(login.substr(login.find('/') + 1));  // Oracle writes user/password.
        }
    }
    const std::string lower = to_lower(value);
    for (const std::string_view lead : secret_leads) {
        if (const size_t found = lower.find(lead); found != std::string::npos) {
            std::string_view rest = trim(value.substr(found + lead.size()));
            rest.remove_prefix(rest.starts_with('"') ? 1 : 0);
            note(rest.substr(0, rest.find_first_of("\"&;")));
        }
    }
}

void Secrets::add_sql(std::string_view sql) {
    Lexer lexer(sql);
    bool has_properties = false;
    size_t position = 0;
    std::string_view name;
    for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
        has_properties = has_properties || starts_properties(token, position);
        ++position;
        if (token.text == ";") {
            has_properties = false;
            position = 0;
        } else if (token.text == "," || token.text == "(" || !has_properties) {
            name = {};
        } else if (token.kind != TokenKind::Symbol) {
            if (!equals_ignoring_case(token.text, "WITH")) {
                add(name, content_of(token));
            }
            if (token.kind == TokenKind::String) {
                add(name, unquote(token.text));
            }
            name = content_of(token);
        }
    }
}

std::vector<bool> Secrets::find_in(std::string_view text) const {
    std::vector<bool> found(text.size());
    for (const std::string& secret : values_) {
        for (size_t at = text.find(secret); at != std::string_view::npos;
             at = text.find(secret, at + secret.size())) {
            // A password like "connect" is not to be found in "connector".
            if ((at == 0 || !is_in_word(text, at - 1)) && !is_in_word(text, at + secret.size())) {
                std::fill_n(found.begin() + static_cast<ptrdiff_t>(at), secret.size(), true);
            }
        }
    }
    return found;
}

std::string Secrets::hidden(std::string_view text) const {
    const std::vector<bool> found = find_in(text);
    std::string result;
    for (size_t i = 0; i < text.size(); ++i) {
        if (!found[i]) {
            result += text[i];
        } else if (i == 0 || !found[i - 1]) {
            result += "[hidden]";
        }
    }
    return result;
}

std::string Secrets::starred(std::string_view text) const {
    const std::vector<bool> found = find_in(text);
    std::string result(text);
    for (size_t i = 0; i < text.size(); ++i) {
        if (found[i] && text[i] != '\n') {
            result[i] = '*';
        }
    }
    return result;
}

std::string without_secrets(std::string_view sql) {
    Secrets secrets;
    secrets.add_sql(sql);
    return secrets.hidden(sql);
}

}  // namespace weir
