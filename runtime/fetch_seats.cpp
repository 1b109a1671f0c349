#include "runtime/fetch_seats.h"

#include <utility>

namespace weir {
namespace {

/// A turn counts from the first records, so that a slow connection still gets somewhere.
constexpr std::chrono::seconds turn(1);
constexpr std::chrono::seconds longest_silence(10);
/// A task that is paused, or waits for its other input, does not read.
constexpr int64_t most_unused_rounds = 16;

}  // namespace

FetchSeats::Ticket::Ticket(FetchSeats& seats, std::function<void()> on_evicted)
    : seats_(seats), on_evicted_(std::move(on_evicted)) {}

bool FetchSeats::Ticket::admit() {
    if (list_ == nullptr) {
        const bool has_room = seats_.waiting_.empty() && seats_.seated_.size() < seats_.count_;
        seats_.move(*this, has_room ? seats_.seated_ : seats_.waiting_);
    }
    last_used_round_ = seats_.round_;
    return list_ == &seats_.seated_;
}

void FetchSeats::Ticket::note_delivery(Instant now) {
    if (!std::exchange(has_delivered_, true)) {
        due_ = now + turn;
    }
}

void FetchSeats::Ticket::leave() {
    if (list_ != nullptr) {
        std::exchange(list_, nullptr)->erase(place_);
    }
}

bool FetchSeats::rotate(Instant now) {
    ++round_;
    for (auto next = seated_.begin();
         next != seated_.end() && seated_.size() + waiting_.size() > count_;) {
        Ticket& ticket = **next++;
        if (is_turn_over(ticket, now)) {
            ticket.leave();
            ticket.on_evicted_();
        }
    }
    const size_t before = seated_.size();
    while (!waiting_.empty() && seated_.size() < count_) {
        move(*waiting_.front(), seated_);
    }
    return seated_.size() != before;
}

void FetchSeats::move(Ticket& ticket, std::list<Ticket*>& list) const {
    ticket.leave();
    ticket.list_ = &list;
    ticket.place_ = list.insert(list.end(), &ticket);
    ticket.last_used_round_ = round_;
    ticket.due_.reset();
    ticket.has_delivered_ = false;
}

bool FetchSeats::is_turn_over(Ticket& ticket, Instant now) const {
    const Instant due = ticket.due_.value_or(now + longest_silence);
    ticket.due_ = due;
    return now >= due || round_ - ticket.last_used_round_ > most_unused_rounds;
}

}  // namespace weir
