#include <exception>
#include <span>
#include <vector>

#include "core/file.h"
#include "tests/fuzz/target.h"

int main(int argc, char** argv) try {
    const auto paths = std::span(argv, static_cast<size_t>(argc)).subspan(1);
    weir::require(!paths.empty(), "there are inputs to replay");
    for (const char* path : paths) {
        const std::string text = weir::read_file(path);
        // With no spare byte behind it, a read past the end is seen.
        const std::vector<char> input(text.begin(), text.end());
        weir::fuzz({input.data(), input.size()});
    }
    std::cout << paths.size() << " passed\n";
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
