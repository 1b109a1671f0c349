#include "broker/slot_plan.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <tuple>
#include <utility>

#include "core/error.h"
#include "core/stable_hash.h"
#include "core/text.h"

// A saved plan is numbers with spaces between: the format version, a count of members, their ids,
// and for each slot the places of its owner and its former owner among those.
namespace weir {
namespace {

constexpr uint64_t format_version = 1;
constexpr size_t longest_succession = 8;

uint64_t id_of(std::string_view name) {
    return std::max<uint64_t>(stable_hash(name) >> 1U, 1);
}

std::vector<uint64_t> read_numbers(std::string_view text) {
    std::vector<uint64_t> numbers;
    for (const std::string_view word : split(text, ' ')) {
        std::from_chars(word.data(), word.data() + word.size(), numbers.emplace_back());
    }
    return numbers;
}

}  // namespace

SlotPlan::SlotPlan(std::string_view last, size_t slots, std::vector<std::string> members)
    : slots_(slots) {
    std::ranges::sort(members);
    members_.reserve(members.size());
    for (std::string& name : members) {
        const Id id = id_of(name);
        members_.emplace_back(id, std::move(name));
    }
    load(last);
    forget_older_slots_of_leavers();
    balance();
}

void SlotPlan::load(std::string_view saved) {
    const std::vector<uint64_t> numbers = read_numbers(saved);
    if (numbers.size() < 2) {
        return;
    }
    check_format_version("the group's plan of slots", static_cast<int64_t>(numbers[0]),
                         format_version);
    const uint64_t ids = numbers[1];
    if (ids > numbers.size() || numbers.size() != 2 + ids + (2 * slots_.size())) {
        return;
    }
    const auto id_at = [&](size_t i) { return numbers[i] < ids ? numbers[2 + numbers[i]] : 0; };
    for (size_t slot = 0; slot < slots_.size(); ++slot) {
        slots_[slot] = {id_at(2 + ids + (2 * slot)), id_at(3 + ids + (2 * slot))};
    }
}

std::string SlotPlan::save() const {
    std::vector<Id> ids;
    std::string places;
    for (const Slot& slot : slots_) {
        for (const Id id : {slot.owner, slot.former}) {
            const auto place = std::ranges::find(ids, id) - ids.begin();
            if (place == std::ssize(ids)) {
                ids.push_back(id);
            }
            places += concat(' ', place);
        }
    }
    std::string saved = concat(format_version, ' ', ids.size());
    for (const Id id : ids) {
        saved += concat(' ', id);
    }
    return saved + places;
}

void SlotPlan::forget_older_slots_of_leavers() {
    const auto is_leaving = [&](Id id) {
        return std::ranges::count(members_, id, &std::pair<Id, std::string>::first) == 0 &&
               std::ranges::count(slots_, id, &Slot::owner) > 0;
    };
    for (Slot& slot : slots_) {
        if (is_leaving(slot.former)) {
            slot.former = 0;
        }
    }
}

void SlotPlan::balance() {
    std::vector<std::pair<Id, int64_t>> surplus;
    surplus.reserve(members_.size());
    for (const auto& [id, name] : members_) {
        surplus.emplace_back(id, std::ranges::count(slots_, id, &Slot::owner));
    }
    // Where the slots do not divide evenly, those who have the most keep one more.
    std::ranges::sort(surplus, {},
                      [](const auto& each) { return std::tuple(-each.second, each.first); });
    for (size_t i = 0; i < surplus.size(); ++i) {
        const size_t extra = i < slots_.size() % surplus.size() ? 1 : 0;
        surplus[i].second -= static_cast<int64_t>((slots_.size() / surplus.size()) + extra);
    }
    for (const auto& [id, over] : surplus) {
        if (over < 0) {
            hand_over(id, -over, surplus);
        }
    }
}

void SlotPlan::hand_over(Id receiver, int64_t count, std::vector<std::pair<Id, int64_t>>& surplus) {
    const auto take = [&](Slot& slot) {
        const auto giver = std::ranges::find(surplus, slot.owner, &std::pair<Id, int64_t>::first);
        if (giver != surplus.end()) {
            if (giver->second <= 0) {
                return false;
            }
            --giver->second;
        }
        slot = {.owner = receiver, .former = slot.owner};
        return true;
    };
    for (Slot& slot : slots_) {
        if (count > 0 && slot.former == receiver && take(slot)) {
            --count;
        }
    }
    // Far apart, since a query's partitions are in neighbouring slots.
    for (size_t i = 0; std::cmp_less(i, count); ++i) {
        size_t slot = i * slots_.size() / static_cast<size_t>(count);
        while (!take(slots_[slot])) {
            slot = (slot + 1) % slots_.size();
        }
    }
}

SlotPlan SlotPlan::without(Id member) const {
    SlotPlan next = *this;
    std::erase_if(next.members_, [&](const auto& each) { return each.first == member; });
    next.balance();
    return next;
}

const std::string& SlotPlan::name_of(Id member) const {
    return std::ranges::find(members_, member, &std::pair<Id, std::string>::first)->second;
}

std::vector<std::vector<std::string>> SlotPlan::successions() const {
    std::map<std::vector<Id>, SlotPlan> after_losing;
    std::vector<std::vector<std::string>> all(slots_.size());
    for (size_t slot = 0; slot < slots_.size(); ++slot) {
        const SlotPlan* plan = this;
        std::vector<Id> lost;
        while (true) {
            lost.push_back(plan->slots_[slot].owner);
            all[slot].push_back(name_of(lost.back()));
            if (lost.size() == std::min(members_.size(), longest_succession)) {
                break;
            }
            if (!after_losing.contains(lost)) {
                after_losing.emplace(lost, plan->without(lost.back()));
            }
            plan = &after_losing.at(lost);
        }
    }
    return all;
}

}  // namespace weir
