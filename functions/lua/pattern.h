#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

struct lua_State;

namespace weir::lua {

/// Matches one of Lua's patterns, as its manual defines them, and charges the sandbox for each
/// step. A malformed pattern is an error of Lua's.
class Pattern {
public:
    /// A leading '^' is the caller's to handle.
    Pattern(lua_State* lua, std::string_view pattern, std::string_view text)
        : lua_(lua), pattern_(pattern), text_(text) {}

    /// Where the match ends that starts at `start`.
    std::optional<size_t> match_at(size_t start);

    /// Of the last match, which stands for capture 0 if the pattern has none.
    void push_capture(size_t number) const;
    /// Pushes them all, and gives their number.
    int push_captures(bool or_whole_match) const;

private:
    struct Capture {
        enum class Kind : uint8_t { Open, Closed, Position };

        Kind kind;
        size_t start;
        size_t end;
    };
    using End = std::optional<size_t>;

    // `at` is a place in the text, and `item` one in the pattern.
    End match(size_t at, size_t item);
    End match_rest(size_t at, size_t item);
    End match_repeated(size_t at, size_t item, size_t after);
    End open_capture(size_t at, size_t item);
    End close_capture(size_t at, size_t item);
    End skip_balanced(size_t at, size_t item);
    End skip_captured(size_t at, char digit);
    size_t end_of_class(size_t item);
    bool fits(size_t at, size_t item, size_t after);
    bool is_in_set(unsigned char letter, size_t item, size_t after);
    char pattern_at(size_t item) const { return item < pattern_.size() ? pattern_[item] : '\0'; }
    void count(size_t steps);

    lua_State* lua_;
    std::string_view pattern_;
    std::string_view text_;
    Capture whole_{};
    std::array<Capture, 32> captures_;
    size_t capture_count_ = 0;
    int depth_ = 0;
    size_t steps_ = 0;
};

}  // namespace weir::lua
