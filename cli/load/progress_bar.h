#pragma once

#include <chrono>
#include <string_view>

namespace weir::cli::load {

/// One line on standard error, if that is a terminal. It is gone when the bar is.
class ProgressBar {
public:
    ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { clear(); }

    /// `fraction` is from 0 to 1. It draws ten times a second at most.
    void show(std::string_view stage, double fraction);
    /// Makes way for other output.
    void clear();

private:
    bool is_wanted_;
    bool is_drawn_ = false;
    std::chrono::steady_clock::time_point drawn_at_;
};

}  // namespace weir::cli::load
