#include "runtime/accumulators.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace weir {

Accumulators::Accumulators(std::span<const plan::AggregateCall> calls, const Settings& settings,
                           FailureHandler on_failure)
    : on_failure_(std::move(on_failure)) {
    for (const plan::AggregateCall& call : calls) {
        calls_.push_back({Aggregator(call.call, settings), call.first_argument, size_, call.filter,
                          call.rank != 0, call.call.routine != nullptr});
        has_distinct_ = has_distinct_ || call.is_distinct;
        size_ += (calls_.back().function->state_size() + 7) / 8 * 8;
    }
}

void Accumulators::Call::replace(char* states, const Value* row) const {
    function->destroy(states + offset);
    function->initialize(states + offset);
    function->add(states + offset, row + first_argument);
}

template <typename Action>
void Accumulators::for_each_guarded(const Change& change, Action action) {
    for (const Call& call : calls_) {
        try {
            action(call);
        } catch (const DataError& error) {
            on_failure_(error.what(), change);
        }
    }
}

bool Accumulators::is_combinable() const {
    return !has_distinct_ && std::ranges::all_of(calls_, [](const Call& call) {
        return call.function->is_combinable();
    });
}

bool Accumulators::is_commutative() const {
    return std::ranges::all_of(calls_,
                               [](const Call& call) { return call.function->is_commutative(); });
}

void Accumulators::initialize(char* states) {
    for (const Call& call : calls_) {
        call.function->initialize(states + call.offset);
    }
}

void Accumulators::destroy(char* states) {
    for (const Call& call : calls_) {
        call.function->destroy(states + call.offset);
    }
}

void Accumulators::add(char* states, const Change& change) {
    for_each_guarded(change, [&](const Call& call) {
        if (call.is_ranked) {
            call.replace(states, change.row);
        } else if (call.admits(change.row)) {
            call.function->add(states + call.offset, change.row + call.first_argument);
        }
    });
}

void Accumulators::remove(char* states, const Change& change) {
    for_each_guarded(change, [&](const Call& call) {
        if (call.is_ranked) {
            call.replace(states, change.previous);
        } else if (call.admits(change.previous)) {
            call.function->remove(states + call.offset, change.previous + call.first_argument);
        }
    });
}

void Accumulators::merge(char* states, const Change& change) {
    const Scoped other(*this, merging_);
    load(other.get(), change.row[0].as_bytes());
    for_each_guarded(change, [&](const Call& call) {
        call.function->merge(states + call.offset, other.get() + call.offset);
    });
}

void Accumulators::interleave(char* states, BytesView saved, const Change& cause) {
    const Scoped other(*this, merging_);
    load(other.get(), saved);
    for_each_guarded(cause, [&](const Call& call) {
        call.function->interleave(states + call.offset, other.get() + call.offset);
    });
}

std::optional<std::string> Accumulators::results(const char* states, Value* out, Arena& arena) {
    std::optional<std::string> failure;
    for (const Call& call : calls_) {
        Value& result = *out++;
        if (call.is_routine && defers_routines_) {
            saving_.clear();
            call.function->save(states + call.offset, saving_);
            result = Value::bytes(arena.copy(saving_));
            continue;
        }
        try {
            result = call.function->result(states + call.offset, arena);
        } catch (const DataError& error) {
            failure = error.what();
        }
    }
    return failure;
}

void Accumulators::hide_routines(Value* results) const {
    for (const Call& call : calls_) {
        Value& result = *results++;
        result = call.is_routine && defers_routines_ ? Value() : result;
    }
}

std::optional<std::string> Accumulators::finish_routines(Value* results, Arena& arena) {
    const Scoped states(*this, merging_);
    std::optional<std::string> failure;
    for (const Call& call : calls_) {
        Value& result = *results++;
        if (!call.is_routine) {
            continue;
        }
        ByteReader saved(std::exchange(result, Value()).as_bytes());
        call.function->load(states.get() + call.offset, saved);
        try {
            result = call.function->result(states.get() + call.offset, arena);
        } catch (const DataError& error) {
            failure = error.what();
        }
    }
    return failure;
}

size_t Accumulators::heap_bytes(const char* states) const {
    size_t bytes = 0;
    for (const Call& call : calls_) {
        bytes += call.function->heap_bytes(states + call.offset);
    }
    return bytes;
}

void Accumulators::save(const char* states, Bytes& out) {
    for (const Call& call : calls_) {
        saving_.clear();
        call.function->save(states + call.offset, saving_);
        put_sized(out, saving_);
    }
}

void Accumulators::load(char* states, BytesView saved) {
    ByteReader in(saved);
    for (size_t i = 0; i < calls_.size() && !in.empty(); ++i) {
        ByteReader state(in.sized());
        calls_[i].function->load(states + calls_[i].offset, state);
    }
}

Accumulators::Scoped::Scoped(Accumulators& accumulators, std::vector<uint64_t>& memory)
    : accumulators_(accumulators) {
    memory.resize((accumulators.size() / 8) + 1);
    states_ = reinterpret_cast<char*>(memory.data());
    accumulators.initialize(states_);
}

}  // namespace weir
