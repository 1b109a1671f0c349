#include "runtime/feeds.h"

#include <algorithm>
#include <utility>

#include "core/memory_budget.h"

namespace weir {
namespace {

constexpr size_t most_readers = 4;
constexpr size_t most_queued_batches = 8;
constexpr int batches_in_a_burst = 8;

size_t count_seats(size_t workers) {
    // A fetch on its way, one that is decoded, and the batch that a task works on.
    constexpr size_t bytes_for_each = size_t{5} << 18U;
    return std::clamp<size_t>(memory_share(MemoryUse::Fetching) / workers / bytes_for_each, 4, 64);
}

}  // namespace

bool Subscription::has_next() {
    if (queue_.empty() && feed_ == nullptr) {
        feeds_.attach(*this);
    }
    if (queue_.empty()) {
        feeds_.pull(*this);
    }
    return !queue_.empty();
}

std::shared_ptr<const RecordBatch> Subscription::next() {
    if (!has_next()) {
        return nullptr;
    }
    auto batch = std::move(queue_.front());
    queue_.pop_front();
    return batch;
}

void Subscription::enqueue(std::shared_ptr<const RecordBatch> batch) {
    queued_to_ = std::max(queued_to_, batch->next);
    queue_.push_back(std::move(batch));
}

Feeds::Feeds(Broker& broker, std::function<void()> wake, size_t workers)
    : broker_(broker), wake_(std::move(wake)), seats_(count_seats(workers)) {}

void Feeds::rotate() {
    if (seats_.rotate(std::chrono::steady_clock::now())) {
        wake_();
    }
}

void Feeds::Feed::close() {
    cursor.reset();
    at_end = false;
    spare_batches = 0;
}

void Feeds::attach(Subscription& subscription) {
    const Offset from = subscription.queued_to_;
    std::list<Feed>& feeds = feeds_[subscription.where_];
    auto feed = std::ranges::find_if(feeds, [&](const Feed& each) {
        return each.position == from || (each.at_end && each.position < from);
    });
    if (feed == feeds.end() && feeds.size() < most_readers) {
        size_t reader = 0;
        while (std::ranges::find(feeds, reader, &Feed::reader) != feeds.end()) {
            ++reader;
        }
        feed = feeds.emplace(feeds.end(), seats_, reader);
        feed->position = from;
    } else if (feed == feeds.end()) {
        // With no reader left, it joins those that are furthest behind, who may have to wait.
        feed = std::ranges::min_element(feeds, {}, &Feed::position);
        if (from < feed->position) {
            feed->close();
            feed->position = from;
        }
    } else if (feed->at_end && feed->position == from) {
        subscription.enqueue(
            std::make_shared<RecordBatch>(RecordBatch{.next = from, .at_end = true}));
    }
    feed->subscribers.push_back(&subscription);
    subscription.feed_ = &*feed;
}

void Feeds::open(const TopicPartition& where, Feed& feed) {
    while (readers_.size() <= feed.reader) {
        readers_.push_back(broker_.make_reader(wake_));
    }
    feed.cursor = readers_[feed.reader]->open(where, feed.position);
}

void Feeds::detach(Subscription& subscription) {
    if (Feed* feed = std::exchange(subscription.feed_, nullptr)) {
        std::erase(feed->subscribers, &subscription);
    }
    const auto feeds = feeds_.find(subscription.where_);
    if (feeds != feeds_.end()) {
        feeds->second.remove_if([](const Feed& feed) { return feed.subscribers.empty(); });
        if (feeds->second.empty()) {
            feeds_.erase(feeds);
        }
    }
}

void Feeds::pull(Subscription& subscription) {
    Feed& feed = *subscription.feed_;
    if (feed.spare_batches == 0 && !feed.ticket.admit()) {
        feed.close();
        return;
    }
    std::shared_ptr<const RecordBatch> batch;
    try {
        if (!feed.cursor) {
            open(subscription.where_, feed);
        }
        batch = feed.cursor->next();
    } catch (const Error&) {
        // Each of the others tries again from its own position, and meets its own error if any.
        for (Subscription* each : std::vector(feed.subscribers)) {
            detach(*each);
        }
        throw;
    }
    if (!batch) {
        return;
    }
    feed.position = batch->next;
    feed.at_end = batch->at_end;
    if (feed.at_end) {
        feed.ticket.leave();
        feed.spare_batches = batches_in_a_burst;
    } else if (feed.spare_batches > 0) {
        --feed.spare_batches;
    } else {
        feed.ticket.note_delivery(std::chrono::steady_clock::now());
    }
    std::erase_if(feed.subscribers, [&](Subscription* each) {
        if (each->queue_.size() >= most_queued_batches) {
            each->feed_ = nullptr;
            return true;
        }
        each->enqueue(batch);
        return false;
    });
    if (feed.subscribers.size() > 1) {
        wake_();
    }
    merge(subscription.where_, feed);
}

void Feeds::merge(const TopicPartition& where, Feed& feed) {
    std::list<Feed>& feeds = feeds_.at(where);
    const auto other = std::ranges::find_if(feeds, [&](const Feed& each) {
        return &each != &feed && each.at_end == feed.at_end && each.position == feed.position;
    });
    if (other == feeds.end()) {
        return;
    }
    Feed& kept = feed.reader < other->reader ? feed : *other;
    Feed& dropped = feed.reader < other->reader ? *other : feed;
    for (Subscription* each : dropped.subscribers) {
        each->feed_ = &kept;
        kept.subscribers.push_back(each);
    }
    feeds.remove_if([&](const Feed& each) { return &each == &dropped; });
}

}  // namespace weir
