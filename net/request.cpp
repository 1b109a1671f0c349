#include "net/request.h"

#include <algorithm>
#include <charconv>

#include "core/text.h"

namespace weir::net {
namespace {

/// A percent sign that starts no escape stands for itself.
std::string unescape(std::string_view text, char plus) {
    std::string out;
    for (size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '%' && text.size() - i > 2) {
            const char* digits = &text[i + 1];
            unsigned char byte = 0;
            if (std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
                out += static_cast<char>(byte);
                i += 2;
                continue;
            }
        }
        out += text[i] == '+' ? plus : text[i];
    }
    return out;
}

}  // namespace

void Request::set_target(std::string_view target) {
    const size_t question = std::min(target.find('?'), target.size());
    std::string_view place = target.substr(0, question);
    const size_t scheme = place.find("://");
    if (!place.starts_with('/') && scheme != std::string_view::npos) {
        place.remove_prefix(std::min(place.find('/', scheme + 3), place.size()));
    }
    path = place.empty() ? "/" : unescape(place, '+');

    parameters.clear();
    if (question == target.size()) {
        return;
    }
    for (const std::string_view pair : split(target.substr(question + 1), '&')) {
        const size_t equals = std::min(pair.find('='), pair.size());
        parameters.emplace_back(unescape(pair.substr(0, equals), ' '),
                                unescape(pair.substr(std::min(equals + 1, pair.size())), ' '));
    }
}

std::string_view Request::header(std::string_view name) const {
    for (const auto& [key, value] : headers) {
        if (equals_ignoring_case(key, name)) {
            return value;
        }
    }
    return {};
}

std::optional<std::string_view> Request::parameter(std::string_view name) const {
    for (const auto& [key, value] : parameters) {
        if (key == name) {
            return value;
        }
    }
    return std::nullopt;
}

bool Request::wants_websocket() const {
    return method == "GET" && equals_ignoring_case(header("Upgrade"), "websocket");
}

}  // namespace weir::net
