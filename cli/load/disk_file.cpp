#include "cli/load/disk_file.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/text.h"

namespace weir::cli::load {
namespace {

[[noreturn]] void fail(std::string_view what) {
    throw Error(concat(what, ": ", std::strerror(errno), '.'));
}

std::string temporary_folder() {
    const char* folder = secure_getenv("TMPDIR");
    return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

[[noreturn]] void fail_to_spool() {
    const int cause = errno;
    throw Error(concat("cannot write a temporary file in ", temporary_folder(), ": ",
                       std::strerror(cause), ". TMPDIR names another folder."));
}

}  // namespace

DiskFile DiskFile::open(const std::string& path) {
    DiskFile file(path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (file.descriptor_ < 0 || fstat(file.descriptor_, &status) != 0) {
        fail("cannot read it");
    }
    if (S_ISREG(status.st_mode) && lseek(file.descriptor_, 0, SEEK_CUR) == 0) {
        return file;
    }
    DiskFile copy = temporary();
    std::string buffer(size_t{1} << 16U, '\0');
    while (const ssize_t size = ::read(file.descriptor_, buffer.data(), buffer.size())) {
        if (size > 0) {
            copy.append({buffer.data(), static_cast<size_t>(size)});
        } else if (errno != EINTR) {
            fail("cannot read it");
        }
    }
    return copy;
}

DiskFile DiskFile::temporary() {
    std::string path = temporary_folder() + "/weir-load-XXXXXX";
    DiskFile file(mkostemp(path.data(), O_APPEND | O_CLOEXEC));
    if (file.descriptor_ < 0) {
        fail_to_spool();
    }
    unlink(path.c_str());
    return file;
}

DiskFile& DiskFile::operator=(DiskFile&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
}

DiskFile::~DiskFile() {
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

uint64_t DiskFile::size() const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) {
        fail("cannot read it");
    }
    return static_cast<uint64_t>(status.st_size);
}

void DiskFile::append(std::string_view data) const {
    while (!data.empty()) {
        const ssize_t written = write(descriptor_, data.data(), data.size());
        if (written >= 0) {
            data.remove_prefix(static_cast<size_t>(written));
        } else if (errno != EINTR) {
            fail_to_spool();
        }
    }
}

void DiskFile::read(uint64_t offset, void* out, size_t size) const {
    if (std::cmp_not_equal(pread(descriptor_, out, size, static_cast<off_t>(offset)), size)) {
        fail("cannot read a temporary file");
    }
}

}  // namespace weir::cli::load
