#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>

namespace weir {

/// Bounds how many partitions of one worker catch up at once, since each holds fetched records.
/// While some wait for a seat, they all take turns. Only the worker's thread calls it.
class FetchSeats {
public:
    using Instant = std::chrono::steady_clock::time_point;

    /// One partition's seat, or its place in the queue. Destroying it gives up either.
    class Ticket {
    public:
        /// `on_evicted` must stop the fetching. The ticket is in no queue then.
        Ticket(FetchSeats& seats, std::function<void()> on_evicted);
        ~Ticket() { leave(); }
        Ticket(const Ticket&) = delete;
        Ticket& operator=(const Ticket&) = delete;

        /// Call it before each read. False if the partition must wait.
        bool admit();
        /// A read has brought records, and more are to come.
        void note_delivery(Instant now);
        void leave();

    private:
        friend class FetchSeats;

        FetchSeats& seats_;
        std::function<void()> on_evicted_;
        /// The seats' list that it is in, if any.
        std::list<Ticket*>* list_ = nullptr;
        std::list<Ticket*>::iterator place_;
        int64_t last_used_round_ = 0;
        /// When its turn ends, if others are waiting.
        std::optional<Instant> due_;
        bool has_delivered_ = false;
    };

    explicit FetchSeats(size_t count) : count_(count) {}

    bool is_contended() const { return !waiting_.empty(); }
    /// Call it after each round of the worker's tasks. True if a partition has got a seat.
    bool rotate(Instant now);

private:
    void move(Ticket& ticket, std::list<Ticket*>& list) const;
    bool is_turn_over(Ticket& ticket, Instant now) const;

    size_t count_;
    std::list<Ticket*> seated_;
    std::list<Ticket*> waiting_;
    int64_t round_ = 0;
};

}  // namespace weir
