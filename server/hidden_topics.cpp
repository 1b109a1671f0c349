#include "server/hidden_topics.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <re2/re2.h>

#include "core/error.h"
#include "core/text.h"

namespace weir {

std::function<bool(const std::string&)> hidden_topic_test(const Settings& settings) {
    const std::string list = settings.text(setting::hidden_topics);
    std::vector<std::shared_ptr<const RE2>> patterns;
    for (const std::string_view text : split(list, ',')) {
        auto pattern = std::make_shared<const RE2>(std::string(trim(text)), RE2::Quiet);
        if (!pattern->ok()) {
            throw Error(concat("the setting ", setting::hidden_topics.info().name, " holds '", text,
                               "', which is not a regular expression: ", pattern->error()));
        }
        patterns.push_back(std::move(pattern));
    }
    return [patterns = std::move(patterns)](const std::string& topic) {
        return std::ranges::any_of(
            patterns, [&](const auto& pattern) { return RE2::FullMatch(topic, *pattern); });
    };
}

}  // namespace weir
