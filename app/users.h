#pragma once

#include <string>

namespace weir {

struct UserArguments {
    std::string path;
    std::string name;
    bool is_read_only = false;
};

/// `weir user add`, which also replaces a user. The password is asked for on a terminal, and is
/// otherwise the first line of standard input.
int add_user(const UserArguments& arguments);

/// `weir user remove`
int remove_user(const UserArguments& arguments);

}  // namespace weir
