#include "app/files.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include <unistd.h>

#include "core/error.h"
#include "core/text.h"

namespace weir {
namespace {

std::string last_failure() {
    return std::generic_category().message(errno);
}

/// Memory if there is room: on a disk, waiting for syncs takes nine tenths of a SQL test's time.
std::filesystem::path temporary_parent() {
    constexpr uintmax_t ample_bytes = uintmax_t{512} << 20U;
    constexpr const char* memory = "/dev/shm";
    std::error_code error;
    const bool has_room = std::filesystem::space(memory, error).available >= ample_bytes && !error;
    if (secure_getenv("TMPDIR") == nullptr && has_room && access(memory, W_OK) == 0) {
        return memory;
    }
    return std::filesystem::temp_directory_path();
}

}  // namespace

std::vector<std::string> sql_files(const std::string& path) {
    if (!std::filesystem::is_directory(path)) {
        return {path};
    }
    std::vector<std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
        if (entry.is_regular_file() && entry.path().extension() == ".sql") {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files);
    return files;
}

bool remove_folder(const std::string& path) {
    std::error_code error;
    std::filesystem::remove_all(path, error);
    return !error;
}

TemporaryFolder::TemporaryFolder() : path_(temporary_parent() / "weir-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
        throw Error(concat("cannot create the folder ", path_, ": ", last_failure()));
    }
}

TemporaryFolder::~TemporaryFolder() {
    remove_folder(path_);
}

}  // namespace weir
