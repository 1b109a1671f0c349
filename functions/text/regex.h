#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// A regular expression in Java's syntax, with the state of one search, like Java's Matcher. It
/// runs in linear time where the pattern allows, and else gives up after a fixed number of steps.
/// One thread at a time may use it. Every failure is a DataError.
class Regex {
public:
    explicit Regex(std::string_view pattern);
    ~Regex();
    Regex(const Regex&) = delete;
    Regex& operator=(const Regex&) = delete;

    size_t group_count() const;

    /// Starts a search through `text`, which must outlive it.
    void reset(std::string_view text);
    /// Moves to the next match.
    bool find();
    /// A part of the text. Group 0 is the whole match. Nothing for a group that took no part in it.
    std::optional<std::string_view> group(size_t number) const;

    /// In `replacement`, $1 and ${name} stand for groups, and a backslash escapes what follows.
    std::string replace_all(std::string_view text, std::string_view replacement);

private:
    class Engines;

    size_t take_group_reference(std::string_view& replacement) const;
    void append_replacement(std::string& out, std::string_view replacement) const;

    std::unique_ptr<Engines> engines_;
    std::string_view text_;
    size_t next_ = 0;
};

}  // namespace weir
