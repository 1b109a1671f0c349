#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// Which member of a group holds which slot. Each member works it out for itself, from the last
/// plan and the members' names, and all come to the same result.
class SlotPlan {
public:
    /// Changes the plan in `last` as little as an even share for each member allows. `last` is what
    /// `save` gave, or empty. A plan that was made for these members stays as it is, so it does not
    /// matter whether another member has saved the new one already. There is at least one member.
    SlotPlan(std::string_view last, size_t slots, std::vector<std::string> members);

    std::string save() const;

    /// For each slot: its owner, then who gets it if that member goes, and so on.
    std::vector<std::vector<std::string>> successions() const;

private:
    /// The hash of a member's name, which keeps a saved plan short. 0 is nobody.
    using Id = uint64_t;

    struct Slot {
        Id owner = 0;
        /// Who had it before, and so may still have its state.
        Id former = 0;
    };

    void load(std::string_view saved);
    /// So that one who returns gets the slots that it held last, whose state is the newest.
    void forget_older_slots_of_leavers();
    void balance();
    void hand_over(Id receiver, int64_t count, std::vector<std::pair<Id, int64_t>>& surplus);
    SlotPlan without(Id member) const;
    const std::string& name_of(Id member) const;

    std::vector<Slot> slots_;
    std::vector<std::pair<Id, std::string>> members_;
};

}  // namespace weir
