#pragma once

#include <cstdint>

#include "core/bytes.h"

namespace weir {

/// The last column of the rows between a foreign-key join's steps.
///
/// A left row subscribes at the partition of its foreign key, which answers then and whenever the
/// right row changes. Answers from one partition come in order, but after a change of the foreign
/// key, the old partition's can come after the new one's. The version tells which is stale. To know
/// when none can come any more, so that a deleted key may be forgotten, each subscription ends with
/// a farewell, and a deletion says how many farewells its row has sent.
struct ForeignKeyTag {
    /// The numbers are stored. All but Subscribe are farewells.
    enum class Kind : uint8_t {
        Subscribe = 0,
        /// The row has moved to another foreign key. This gives no result.
        Leave = 1,
        /// The row's foreign key is NULL, so this is its only answer.
        Unkeyed = 2,
        Delete = 3,
    };

    Kind kind = Kind::Subscribe;
    /// Grows with each change of a left row, also across a deletion.
    uint64_t version = 0;
    /// The version at which the left row was inserted.
    uint64_t birth = 0;
    /// Those that the row has sent since then, with this one.
    uint64_t farewells = 0;
    /// In an answer: the join has a row for this key.
    bool has_result = false;
    /// In a subscription: the left key, as `put_row` writes it.
    BytesView left_key;

    void write(Bytes& out) const {
        out += static_cast<char>(kind);
        put_varint(out, version);
        put_varint(out, birth);
        put_varint(out, farewells);
        out += has_result ? '\1' : '\0';
        put_sized(out, left_key);
    }

    static ForeignKeyTag read(ByteReader& in) {
        return {.kind = static_cast<Kind>(in.byte()),
                .version = in.varint(),
                .birth = in.varint(),
                .farewells = in.varint(),
                .has_result = in.byte() != 0,
                .left_key = in.sized()};
    }
};

}  // namespace weir
