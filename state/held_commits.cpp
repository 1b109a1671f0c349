#include "state/held_commits.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

constexpr size_t fewest_held_bytes = 32 * kilobyte;
constexpr int commits_between_tries = 128;

}  // namespace

size_t HeldCommits::add(StoreWrites writes) {
    const StoreWrites& added = commits_.emplace_back(std::move(writes));
    now_ = added.lifetime ? added.lifetime->now : now_;
    commits_to_pass_ = std::max(commits_to_pass_ - 1, 0);
    if (!added.lifetime || added.bytes < fewest_held_bytes || commits_to_pass_ > 0) {
        return release_all();
    }
    due_ = std::ranges::find_if_not(commits_, [&](const auto& each) { return is_useless(each); }) -
           commits_.begin();
    held_in_vain_ = due_ == 0 ? held_in_vain_ : 0;
    size_t bytes = 0;
    for (const StoreWrites& each : all().subspan(due_)) {
        bytes += each.bytes;
    }
    claim_.set(bytes);
    for (; commits_.size() - due_ > most || claim_.is_too_large(); ++held_in_vain_) {
        bytes -= commits_[due_++].bytes;
        claim_.set(bytes);
    }
    if (held_in_vain_ > most) {
        held_in_vain_ = 0;
        commits_to_pass_ = commits_between_tries;
        return release_all();
    }
    return due_bytes();
}

size_t HeldCommits::release_all() {
    due_ = commits_.size();
    claim_.set(0);
    return due_bytes();
}

size_t HeldCommits::due_bytes() const {
    size_t bytes = 0;
    for (const StoreWrites& writes : due()) {
        bytes += is_useless(writes) ? 0 : writes.bytes;
    }
    return bytes;
}

void HeldCommits::drop_due() {
    commits_.erase(commits_.begin(),
                   commits_.begin() + static_cast<ptrdiff_t>(std::exchange(due_, 0)));
}

}  // namespace weir
