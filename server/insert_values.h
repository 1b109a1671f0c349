#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/format.h"
#include "planner/planner.h"

namespace weir {

/// Encodes the keys and values of inserted rows. Each result is valid until the next call, and is
/// missing for a null key or value. Throws DataError.
class RecordEncoder {
public:
    explicit RecordEncoder(const plan::Topic& topic);

    std::optional<BytesView> key(Row columns);
    std::optional<BytesView> value(Row columns);

private:
    std::unique_ptr<Encoder> key_encoder_;
    std::unique_ptr<Encoder> value_encoder_;
    Bytes key_;
    Bytes value_;
};

/// The record that an INSERT ... VALUES stands for.
struct InsertedRecord {
    std::string topic;
    std::optional<Bytes> key;
    std::optional<Bytes> value;
    std::optional<int64_t> timestamp;
};

/// Plans, evaluates and encodes. Throws Error.
InsertedRecord make_record(const ast::InsertValues& statement, const PlanContext& context);

/// The same for DELETE FROM: a tombstone for each key, of which there is at least one.
std::vector<InsertedRecord> make_tombstones(const ast::DeleteRows& statement,
                                            const PlanContext& context);

}  // namespace weir
