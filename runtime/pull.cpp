#include "runtime/pull.h"

#include <algorithm>

#include "core/value_codec.h"
#include "runtime/cluster_table.h"
#include "runtime/detached_context.h"
#include "runtime/expression.h"
#include "runtime/mailbox.h"
#include "runtime/outputs.h"
#include "runtime/step_chain.h"

namespace weir {
namespace {

KeyBounds evaluate_bounds(const plan::ReadState& read, const Settings& settings) {
    Arena arena;
    const auto encode = [&](std::span<const plan::Expr> columns) {
        Bytes key;
        for (const plan::Expr& column : columns) {
            Expression expression(column, settings);
            const Value value = expression.evaluate(nullptr, arena);
            put_key(key, {&value, 1});
        }
        return key;
    };
    KeyBounds bounds{.window_start = read.window_start, .window_end = read.window_end};
    if (read.keys) {
        std::vector<Bytes>& keys = bounds.keys.emplace();
        std::ranges::transform(*read.keys, std::back_inserter(keys), encode);
        std::ranges::sort(keys);
        keys.erase(std::ranges::unique(keys).begin(), keys.end());
    }
    if (read.lowest_key) {
        bounds.lowest = encode({&*read.lowest_key, 1});
    }
    if (read.highest_key) {
        bounds.past_highest = prefix_end(encode({&*read.highest_key, 1}));
    }
    return bounds;
}

/// False if the client has gone.
bool await_room(RowSink& sink) {
    const auto mailbox = std::make_shared<Mailbox>();
    while (!sink.is_closed() && !sink.has_room([mailbox] { mailbox->wake(); })) {
        mailbox->wait(SteadyClock::now() + std::chrono::seconds(1));
        mailbox->collect();
    }
    return !sink.is_closed();
}

}  // namespace

void answer_pull_query(Board& board, const plan::Step& root, const Settings& settings,
                       RowSink& sink) {
    DetachedContext context("of a table's rows", settings);
    Delivery delivery(root, sink, context.counters());
    StepChain steps(delivery);
    const auto& read =
        std::get<plan::ReadState>(steps.add_steps(root.inputs.front(), context).action);
    KeyBounds bounds = evaluate_bounds(read, settings);

    constexpr size_t rows_between_waits = 256;
    size_t unpaced = 0;
    try {
        read_cluster_table(board, read, std::move(bounds), settings,
                           [&](Changes rows, Arena& arena) {
                               unpaced += rows.size();
                               steps.first().push(rows, arena);
                               if (delivery.is_at_limit() || unpaced < rows_between_waits) {
                                   return !delivery.is_at_limit();
                               }
                               unpaced = 0;
                               return await_room(sink);
                           });
    } catch (const Unavailable&) {
        throw;
    } catch (const std::exception& error) {
        sink.finish(QueryEnd::Failed, error.what());
        return;
    }
    sink.finish(delivery.is_at_limit() ? QueryEnd::LimitReached : QueryEnd::Complete, "");
}

}  // namespace weir
