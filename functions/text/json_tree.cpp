#include "functions/text/json_tree.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include <simdjson.h>

#include "core/json_text.h"

namespace weir {
namespace {

namespace ondemand = simdjson::ondemand;
using Kind = JsonNode::Kind;

constexpr int max_depth = 500;
constexpr std::string_view blanks = " \t\r\n";

/// Where the first value ends if it is valid, which simdjson cannot tell. Zero if it is too deep.
size_t first_value_size(std::string_view text) {
    if (text.find_first_of("[{\"") != 0) {
        return std::min(text.find_first_of(" \t\r\n,[]{}\""), text.size());
    }
    int depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < text.size() && depth <= max_depth; ++i) {
        const char c = text[i];
        if (c == '"') {
            quoted = !quoted;
        } else if (quoted) {
            i += c == '\\' ? 1 : 0;
        } else if (c == '[' || c == '{') {
            ++depth;
        } else if (c == ']' || c == '}') {
            --depth;
        }
        if (depth == 0 && !quoted) {
            return i + 1;
        }
    }
    return 0;
}

bool take_any(std::string_view& text, std::string_view characters) {
    const bool found = !text.empty() && characters.find(text[0]) != std::string_view::npos;
    text.remove_prefix(found ? 1 : 0);
    return found;
}

bool take_digits(std::string_view& text) {
    const size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
    text.remove_prefix(count);
    return count > 0;
}

/// simdjson checks a number only by converting it, which fails past 64 bits.
bool is_number(std::string_view text) {
    take_any(text, "-");
    if ((!take_any(text, "0") && !take_digits(text)) ||
        (take_any(text, ".") && !take_digits(text))) {
        return false;
    }
    if (take_any(text, "eE")) {
        take_any(text, "+-");
        return take_digits(text) && text.empty();
    }
    return text.empty();
}

class TreeBuilder {
public:
    std::optional<JsonNode> build(std::string_view value, Arena& arena) {
        // Inside an array a scalar is read like any other value.
        padded_.assign("[").append(value).append("]").append(simdjson::SIMDJSON_PADDING, ' ');
        arena_ = &arena;
        open_.clear();
        ondemand::document document;
        ondemand::array wrapper;
        if (failed(
                parser_.iterate(padded_.data(), value.size() + 2, padded_.size()).get(document)) ||
            failed(document.get_array().get(wrapper)) || !push_elements(wrapper) ||
            open_.size() != 1) {
            return std::nullopt;
        }
        return open_[0];
    }

private:
    static bool failed(simdjson::error_code error) { return error != simdjson::SUCCESS; }

    bool push_elements(ondemand::array& array) {
        for (auto element : array) {
            ondemand::value value;
            if (failed(element.get(value)) || !push(value, "")) {
                return false;
            }
        }
        return true;
    }

    bool push_members(ondemand::object& object) {
        for (auto member : object) {
            std::string_view key;
            ondemand::value value;
            if (failed(member.unescaped_key().get(key)) || failed(member.value().get(value)) ||
                !push(value, arena_->copy(key))) {
                return false;
            }
        }
        return true;
    }

    bool push(ondemand::value& value, std::string_view key) {
        JsonNode node{.key = key};
        const std::string_view token = value.raw_json_token();
        const size_t first_child = open_.size();
        bool valid = false;
        if (token.starts_with('[')) {
            ondemand::array array;
            node.kind = Kind::Array;
            valid = !failed(value.get_array().get(array)) && push_elements(array);
        } else if (token.starts_with('{')) {
            ondemand::object object;
            node.kind = Kind::Object;
            valid = !failed(value.get_object().get(object)) && push_members(object);
        } else if (token.starts_with('"')) {
            node.kind = Kind::String;
            valid = !failed(value.get_string().get(node.text));
        } else {
            node.text = token.substr(0, token.find_first_of(blanks));
            if (node.text != "null") {
                node.kind =
                    node.text == "true" || node.text == "false" ? Kind::Boolean : Kind::Number;
            }
            valid = node.kind != Kind::Number || is_number(node.text);
        }
        if (valid) {
            close(node, first_child);
        }
        return valid;
    }

    void close(JsonNode node, size_t first_child) {
        std::span<JsonNode> children = std::span(open_).subspan(first_child);
        children = node.kind == Kind::Object ? without_repeated_keys(children) : children;
        auto* kept = arena_->make_array<JsonNode>(children.size());
        std::ranges::copy(children, kept);
        node.children = {kept, children.size()};
        node.text = arena_->copy(node.text);
        open_.resize(first_child);
        open_.push_back(node);
    }

    ondemand::parser parser_;
    std::string padded_;
    /// The children of the arrays and objects that are not closed yet.
    std::vector<JsonNode> open_;
    Arena* arena_ = nullptr;
};

}  // namespace

std::optional<JsonNode> take_json(std::string_view& text, Arena& arena) {
    thread_local TreeBuilder builder;
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    const std::string_view value = text.substr(0, first_value_size(text));
    text.remove_prefix(value.size());
    return builder.build(value, arena);
}

std::span<JsonNode> without_repeated_keys(std::span<JsonNode> members) {
    constexpr size_t most_without_index = 32;
    std::unordered_map<std::string_view, size_t> places;
    size_t size = 0;
    for (const JsonNode& member : members) {
        const size_t place =
            members.size() > most_without_index
                ? places.emplace(member.key, size).first->second
                : static_cast<size_t>(
                      std::ranges::find(members.first(size), member.key, &JsonNode::key) -
                      members.begin());
        members[place] = member;
        size += place == size ? 1 : 0;
    }
    return members.first(size);
}

void append_json_node(std::string& out, const JsonNode& node) {
    if (node.kind == Kind::String) {
        append_json_string(out, node.text);
        return;
    }
    if (node.kind != Kind::Array && node.kind != Kind::Object) {
        out += node.text;
        return;
    }
    out += node.kind == Kind::Array ? '[' : '{';
    for (const JsonNode& child : node.children) {
        out += &child == node.children.data() ? "" : ",";
        if (node.kind == Kind::Object) {
            append_json_string(out, child.key);
            out += ':';
        }
        append_json_node(out, child);
    }
    out += node.kind == Kind::Array ? ']' : '}';
}

}  // namespace weir
