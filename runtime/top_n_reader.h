#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/clock.h"
#include "runtime/top_n_layout.h"

namespace weir {

class StateSnapshot;
struct KeyBounds;

/// Reads the committed rows of a TopN, for a TableReader.
class TopNReader {
public:
    using Visitor = std::function<bool(const Change& change)>;

    TopNReader(const plan::Step& step, const Clock& clock, Arena& arena, const Visitor& visit);

    /// As `TableReader::read`.
    bool read(StateSnapshot& snapshot, const std::string& local_store, BytesView note,
              const KeyBounds& bounds, std::optional<BytesView> key);

private:
    /// Gives the row with that rank, or with none all of them.
    bool emit(BytesView key, BytesView value, std::optional<int64_t> rank);

    const plan::Shape& shape_;
    TopNLayout layout_;
    bool expires_;
    const Clock& clock_;
    Arena& arena_;
    const Visitor& visit_;
    plan::TimeRange ends_;
    std::vector<RankedRow> rows_;
};

}  // namespace weir
