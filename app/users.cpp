#include "app/users.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

#include "cli/hidden_typing.h"
#include "core/error.h"
#include "core/file.h"
#include "core/text.h"
#include "net/password_file.h"

namespace weir {
namespace {

std::string read_password(const std::string& name) {
    if (isatty(STDIN_FILENO) == 0) {
        std::string line;
        std::getline(std::cin, line);
        return line.substr(0, line.find('\r'));
    }
    std::string password = cli::ask_password(name);
    if (cli::ask_password(name + ", again") != password) {
        throw Error("the two passwords differ");
    }
    return password;
}

/// Comments stay. Nothing is parsed, so that this can mend a file which the server refuses.
std::string without_user(std::string_view text, std::string_view name) {
    std::string kept;
    for (const std::string_view line : split(text, '\n')) {
        if (!trim(line).empty() && trim(line.substr(0, line.find(':'))) != name) {
            kept += concat(line, '\n');
        }
    }
    return kept;
}

/// In one step, since a server may be reading it. A new file is for its owner alone.
void replace_file(const std::string& given, std::string_view text) {
    const std::string path = std::filesystem::weakly_canonical(given);
    std::string draft = path + ".XXXXXX";
    const int file = mkstemp(draft.data());
    struct stat old{};
    const bool is_done =
        file >= 0 &&
        (stat(path.c_str(), &old) != 0 ||
         (fchown(file, old.st_uid, old.st_gid) == 0 && fchmod(file, old.st_mode) == 0)) &&
        write(file, text.data(), text.size()) == std::ssize(text) && fsync(file) == 0 &&
        std::rename(draft.c_str(), path.c_str()) == 0;
    const int cause = errno;
    if (file >= 0) {
        close(file);
        unlink(draft.c_str());
    }
    if (!is_done) {
        throw Error(concat("cannot write ", given, ": ", std::generic_category().message(cause)));
    }
}

}  // namespace

int add_user(const UserArguments& arguments) {
    const std::string text =
        std::filesystem::exists(arguments.path) ? read_file(arguments.path) : std::string();
    const std::string line =
        net::password_line(arguments.name, read_password(arguments.name),
                           arguments.is_read_only ? net::read_only_role : net::admin_role);
    replace_file(arguments.path, concat(without_user(text, arguments.name), line, '\n'));
    return 0;
}

int remove_user(const UserArguments& arguments) {
    const std::string text = read_file(arguments.path);
    const std::string rest = without_user(text, arguments.name);
    if (rest == without_user(text, "\n")) {
        throw Error(concat(arguments.path, " has no user ", arguments.name));
    }
    replace_file(arguments.path, rest);
    return 0;
}

}  // namespace weir
