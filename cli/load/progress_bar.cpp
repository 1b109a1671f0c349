#include "cli/load/progress_bar.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>

#include <unistd.h>

#include "core/text.h"

namespace weir::cli::load {
namespace {

constexpr std::string_view erase_line = "\r\x1B[K";

bool can_redraw() {
    const char* terminal = std::getenv("TERM");
    return isatty(STDERR_FILENO) == 1 &&
           (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

ProgressBar::ProgressBar() : is_wanted_(can_redraw()) {}

void ProgressBar::show(std::string_view stage, double fraction) {
    using namespace std::chrono_literals;
    const auto now = std::chrono::steady_clock::now();
    if (!is_wanted_ || (is_drawn_ && now - drawn_at_ < 100ms)) {
        return;
    }
    constexpr size_t width = 20;
    const auto percent = static_cast<size_t>(100 * std::clamp(fraction, 0.0, 1.0));
    std::string bar(percent * width / 100, '#');
    bar.resize(width, '.');
    std::cerr << concat(erase_line, '[', bar, "] ", percent, "% ", stage);
    is_drawn_ = true;
    drawn_at_ = now;
}

void ProgressBar::clear() {
    if (std::exchange(is_drawn_, false)) {
        std::cerr << erase_line;
    }
}

}  // namespace weir::cli::load
