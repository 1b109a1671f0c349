#include "broker/slot_plan.h"

#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "core/error.h"
#include "core/text.h"

namespace weir {
namespace {

using Names = std::vector<std::string>;

Names owners_of(const SlotPlan& plan) {
    Names owners;
    std::ranges::transform(plan.successions(), std::back_inserter(owners),
                           [](const Names& heirs) { return heirs.front(); });
    return owners;
}

/// One member has joined or left.
void check_change(const SlotPlan& before, const SlotPlan& after, const std::string& changed) {
    const auto successions = before.successions();
    const Names owners = owners_of(after);
    for (size_t slot = 0; slot < owners.size(); ++slot) {
        if (successions[slot].front() == changed) {
            EXPECT_EQ(owners[slot], successions[slot].at(1));
        } else if (owners[slot] != changed) {
            EXPECT_EQ(owners[slot], successions[slot].front());
        }
    }
}

TEST(SlotPlan, IsEvenAndMovesOnlyWhatItMust) {
    for (const size_t slots : {1, 5, 24, 37}) {
        std::mt19937 random(slots);
        Names members = {"first"};
        SlotPlan plan("", slots, members);
        for (int round = 0; round < 60; ++round) {
            const std::string changed = concat("node", random() % 6);
            if (std::erase(members, changed) == 0) {
                members.push_back(changed);
            }
            const SlotPlan next(plan.save(), slots, members);
            check_change(plan, next, changed);
            for (const std::string& member : members) {
                const size_t share = std::ranges::count(owners_of(next), member);
                EXPECT_LE(share - (slots / members.size()), 1U);
            }
            // Whoever reads the new plan, or has the members in another order, agrees.
            std::ranges::shuffle(members, random);
            EXPECT_EQ(SlotPlan(next.save(), slots, members).successions(), next.successions());
            EXPECT_EQ(SlotPlan(plan.save(), slots, members).successions(), next.successions());
            plan = next;
        }
    }
}

TEST(SlotPlan, GivesNeighboursToDifferentMembers) {
    Names members;
    std::string saved;
    for (const char* name : {"a", "b", "c"}) {
        members.emplace_back(name);
        const SlotPlan plan(saved, 24, members);
        const Names owners = owners_of(plan);
        for (size_t slot = 0; members.size() > 1 && slot < owners.size(); ++slot) {
            EXPECT_NE(owners[slot], owners[(slot + 1) % owners.size()]);
        }
        saved = plan.save();
    }
}

TEST(SlotPlan, GivesAMemberThatReturnsWhatItHad) {
    const SlotPlan all("", 24, {"a", "b", "c"});
    const SlotPlan without(all.save(), 24, {"a", "c"});
    EXPECT_EQ(owners_of(SlotPlan(without.save(), 24, {"a", "b", "c"})), owners_of(all));
}

TEST(SlotPlan, GivesAMemberThatReturnsNoneThatItGaveAwayEarlier) {
    Names members = {"a"};
    SlotPlan plan("", 24, members);
    for (const char* name : {"b", "c", "d"}) {
        members.emplace_back(name);
        plan = SlotPlan(plan.save(), 24, members);
        for (const std::string& away : members) {
            Names others = members;
            std::erase(others, away);
            const SlotPlan without(plan.save(), 24, others);
            EXPECT_EQ(owners_of(SlotPlan(without.save(), 24, members)), owners_of(plan))
                << away << " of " << members.size();
        }
    }
}

// Groups on Kafka hold such bytes. A new format adds its own, and must go on reading these.
TEST(SlotPlan, WritesAndReadsFormatOne) {
    const std::string alone = "1 2 6319093600277820998 0 0 1 0 1 0 1 0 1";
    const std::string shared = "1 3 6319095249545263314 6319093600277820998 0 0 1 1 2 0 1 1 2";
    EXPECT_EQ(SlotPlan("", 4, {"a"}).save(), alone);
    EXPECT_EQ(SlotPlan(alone, 4, {"a", "b"}).save(), shared);

    const SlotPlan loaded(shared, 4, {"a", "b"});
    EXPECT_EQ(owners_of(loaded), (Names{"b", "a", "b", "a"}));
    EXPECT_EQ(loaded.save(), shared);
}

TEST(SlotPlan, RefusesANewerFormatAndPassesOverNonsense) {
    EXPECT_THROW(SlotPlan("2 0", 4, {"a"}), StorageError);
    EXPECT_EQ(owners_of(SlotPlan("1 99 x", 2, {"a"})), (Names{"a", "a"}));
}

}  // namespace
}  // namespace weir
