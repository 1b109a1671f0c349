#pragma once

#include <optional>
#include <string>

#include <termios.h>

namespace weir::cli {

/// While one lives, a terminal does not show what is typed. Anything else is left alone.
class HiddenTyping {
public:
    explicit HiddenTyping(int descriptor);
    HiddenTyping(const HiddenTyping&) = delete;
    HiddenTyping& operator=(const HiddenTyping&) = delete;
    ~HiddenTyping();

private:
    int descriptor_;
    std::optional<termios> previous_;
};

/// Asks on the terminal, also when the input is a pipe. Throws Error if there is none.
std::string ask_password(const std::string& user);

}  // namespace weir::cli
