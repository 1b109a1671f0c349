#include "net/jaas.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace weir::net {
namespace {

class JaasReader {
public:
    explicit JaasReader(std::string_view text) : size_(text.size()), unread_(text) {}

    bool is_done() {
        unread_.remove_prefix(std::min(unread_.find_first_not_of(" \t\r\n"), unread_.size()));
        return unread_.empty();
    }

    bool take(char symbol) {
        const bool found = !is_done() && unread_.starts_with(symbol);
        unread_.remove_prefix(found ? 1 : 0);
        return found;
    }

    /// Bare, or between either kind of quotes.
    std::string word(std::string_view what) {
        for (const char mark : {'"', '\''}) {
            if (take(mark)) {
                return quoted(mark);
            }
        }
        const std::string_view found = unread_.substr(0, unread_.find_first_of(" \t\r\n=;"));
        if (found.empty()) {
            fail(what);
        }
        unread_.remove_prefix(found.size());
        return std::string(found);
    }

    [[noreturn]] void fail(std::string_view what) const {
        throw Error(concat("sasl.jaas.config needs ", what, " at character ",
                           size_ - unread_.size() + 1,
                           R"(. It looks like: LoginModule required name="value" name="value";)"));
    }

private:
    std::string quoted(char mark) {
        std::string text;
        for (size_t i = 0; i < unread_.size(); ++i) {
            if (unread_[i] == mark) {
                unread_.remove_prefix(i + 1);
                return text;
            }
            if (unread_[i] == '\\' && i + 1 < unread_.size()) {
                const size_t known = std::string_view("tnrfb").find(unread_[++i]);
                text += known == std::string_view::npos ? unread_[i] : "\t\n\r\f\b"[known];
            } else {
                text += unread_[i];
            }
        }
        fail("a closing quote for the text");
    }

    size_t size_;
    std::string_view unread_;
};

}  // namespace

JaasEntry parse_jaas(std::string_view text) {
    JaasReader reader(text);
    const std::string module = reader.word("a login module");
    JaasEntry entry{module.substr(module.rfind('.') + 1)};  // npos + 1 is 0
    const std::string flag = to_lower(reader.word("the word required"));
    if (flag != "required" && flag != "requisite" && flag != "sufficient" && flag != "optional") {
        reader.fail("the word required");
    }
    while (!reader.take(';')) {
        const std::string name = reader.word("an option or a semicolon");
        if (!reader.take('=')) {
            reader.fail("=");
        }
        entry.options[name] = reader.word("a value");
    }
    if (!reader.is_done()) {
        reader.fail("its end, after one login module,");
    }
    return entry;
}

}  // namespace weir::net
