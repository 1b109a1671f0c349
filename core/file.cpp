#include "core/file.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/error.h"
#include "core/text.h"

namespace weir {

std::string read_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    std::string text;
    std::array<char, 16384> block{};
    while (file.read(block.data(), block.size()) || file.gcount() > 0) {
        text.append(block.data(), file.gcount());
    }
    if (!file.eof()) {
        throw Error(concat("cannot read ", path, ": ", std::generic_category().message(errno)));
    }
    return text;
}

}  // namespace weir
