#include "runtime/feeds.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

constexpr size_t most_readers = 4;
constexpr size_t most_queued_batches = 8;

}  // namespace

std::shared_ptr<const RecordBatch> Subscription::next() {
    if (queue_.empty() && feed_ == nullptr) {
        feeds_.attach(*this);
    }
    if (queue_.empty()) {
        feeds_.pull(*this);
    }
    if (queue_.empty()) {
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

void Feeds::attach(Subscription& subscription) {
    const Offset from = subscription.queued_to_;
    std::list<Feed>& feeds = feeds_[subscription.where_];
    auto feed = std::ranges::find_if(feeds, [&](const Feed& each) {
        return each.position == from || (each.at_end && each.position < from);
    });
    if (feed == feeds.end() && feeds.size() < most_readers) {
        Feed made;
        while (std::ranges::find(feeds, made.reader, &Feed::reader) != feeds.end()) {
            ++made.reader;
        }
        open(subscription.where_, made, from);
        feed = feeds.insert(feeds.end(), std::move(made));
    } else if (feed == feeds.end()) {
        // With no reader left, it joins those that are furthest behind, who may have to wait.
        feed = std::ranges::min_element(feeds, {}, &Feed::position);
        if (from < feed->position) {
            open(subscription.where_, *feed, from);
        }
    } else if (feed->at_end && feed->position == from) {
        subscription.enqueue(
            std::make_shared<RecordBatch>(RecordBatch{.next = from, .at_end = true}));
    }
    feed->subscribers.push_back(&subscription);
    subscription.feed_ = &*feed;
}

void Feeds::open(const TopicPartition& where, Feed& feed, Offset from) {
    while (readers_.size() <= feed.reader) {
        readers_.push_back(broker_.make_reader(wake_));
    }
    feed.cursor.reset();
    feed.position = from;
    feed.at_end = false;
    feed.cursor = readers_[feed.reader]->open(where, from);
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
    std::shared_ptr<const RecordBatch> batch;
    try {
        if (!feed.cursor) {
            open(subscription.where_, feed, feed.position);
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
