#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::cli {

/// Reads lines from the terminal, with editing, history and completion.
class LineEditor {
public:
    /// The words that may take a prefix's place, in order. It must not throw.
    using Completer =
        std::function<std::vector<std::string>(std::string_view before, std::string_view prefix)>;

    /// An empty `history_path` keeps the history in memory.
    LineEditor(std::string history_path, Completer completer);
    LineEditor(const LineEditor&) = delete;
    LineEditor& operator=(const LineEditor&) = delete;
    ~LineEditor();

    /// Without its break. Nothing at the end of input, or after Ctrl-C.
    std::optional<std::string> read(std::string prompt);

    /// Whether Ctrl-C ended the last `read`.
    bool was_cancelled() const;

    void remember(const std::string& entry);
    /// The oldest first.
    std::vector<std::string> remembered() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace weir::cli
