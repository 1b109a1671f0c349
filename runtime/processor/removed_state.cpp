#include "runtime/processor/removed_state.h"

#include <algorithm>
#include <utility>

#include "core/value_codec.h"
#include "functions/routine.h"

namespace weir::processor {

RemovedState::RemovedState(const plan::Process& process, StateStore& store, TaskContext& task)
    : store_(store),
      task_(task),
      key_width_(process.key.size()),
      note_(task.note(process.store + "/removed")) {
    const Routine& routine = *process.routine;
    for (uint32_t id = 1; id <= routine.last_variable_id; ++id) {
        if (std::ranges::count(routine.state, id, &StateVariable::id) == 0) {
            ids_.push_back(id);
        }
    }
    if (ids_.size() > (note_.empty() ? 0 : ByteReader(note_).varint())) {
        cursor_.emplace();
    }
}

void RemovedState::sweep() {
    if (!cursor_) {
        return;
    }
    constexpr size_t slice = 8192;
    size_t visited = 0;
    Arena arena;
    std::vector<Bytes> found;
    const Bytes from = std::move(*cursor_);
    cursor_.reset();
    store_.scan(from, {}, [&](BytesView key, BytesView /*value*/) {
        if (visited++ == slice) {
            cursor_ = key;
            return false;
        }
        ByteReader in(key);
        read_key(in, key_width_, arena);
        if (std::ranges::binary_search(ids_, in.varint())) {
            found.emplace_back(key);
        }
        return true;
    });
    for (const Bytes& key : found) {
        store_.erase(key);
    }
    if (!cursor_) {
        note_.clear();
        put_varint(note_, ids_.size());
    }
    task_.mark_dirty();
}

}  // namespace weir::processor
