#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <vector>

#include "broker/broker.h"
#include "runtime/fetch_seats.h"

namespace weir {

class Subscription;

/// The reading of one worker. Tasks at the same place in a partition share one cursor and its
/// batches. One that is elsewhere borrows a cursor on another reader, until the two meet at the
/// end.
class Feeds {
public:
    /// The workers share the memory for fetching equally.
    Feeds(Broker& broker, std::function<void()> wake, size_t workers = 1);

    /// Call it after each round of the tasks, and every few milliseconds while it `is_contended`.
    void rotate();
    /// Some partition waits for its turn to catch up.
    bool is_contended() const { return seats_.is_contended(); }

    /// Wakes the worker. A copy may be called from any thread, at any time.
    const std::function<void()>& waker() const { return wake_; }

private:
    friend class Subscription;

    struct Feed {
        Feed(FetchSeats& seats, size_t reader_index)
            : reader(reader_index), ticket(seats, [this] { close(); }) {}

        /// The next read opens it again at `position`, once it has a seat.
        void close();

        size_t reader;
        FetchSeats::Ticket ticket;
        /// What it may still read with no seat, since it was at its end a moment ago.
        int spare_batches = 0;
        std::unique_ptr<Cursor> cursor;
        Offset position{};
        bool at_end = false;
        std::vector<Subscription*> subscribers;
    };

    void attach(Subscription& subscription);
    void detach(Subscription& subscription);
    void pull(Subscription& subscription);
    void merge(const TopicPartition& where, Feed& feed);
    void open(const TopicPartition& where, Feed& feed);

    Broker& broker_;
    std::function<void()> wake_;
    std::vector<std::unique_ptr<Reader>> readers_;
    FetchSeats seats_;
    std::map<TopicPartition, std::list<Feed>> feeds_;
};

/// One task's read of one partition. While it is not called, it holds a few batches at most, and
/// holds up no other.
class Subscription {
public:
    Subscription(Feeds& feeds, TopicPartition where, Offset from)
        : feeds_(feeds), where_(std::move(where)), queued_to_(from) {}
    ~Subscription() { feeds_.detach(*this); }
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;

    const TopicPartition& where() const { return where_; }

    /// Null if nothing has arrived. A batch may start with records that were given before.
    /// Throws InputLost or Unavailable.
    std::shared_ptr<const RecordBatch> next();
    /// Whether `next` has a batch. Throws as it does.
    bool has_next();

private:
    friend class Feeds;

    void enqueue(std::shared_ptr<const RecordBatch> batch);

    Feeds& feeds_;
    TopicPartition where_;
    Offset queued_to_;
    std::deque<std::shared_ptr<const RecordBatch>> queue_;
    Feeds::Feed* feed_ = nullptr;
};

}  // namespace weir
