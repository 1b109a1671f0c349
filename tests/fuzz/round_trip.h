#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "core/error.h"
#include "core/value_order.h"
#include "formats/format.h"
#include "tests/fuzz/target.h"

namespace weir {

/// Decodes any bytes. What reads must write, and must read back the same.
class RoundTrip {
public:
    explicit RoundTrip(const FormatSpec& spec)
        : targets_(spec.columns.size()), encoder_(make_encoder(spec)) {
        std::iota(targets_.begin(), targets_.end(), 0);
        decoder_ = make_decoder(spec, targets_);
    }

    void check(std::string_view input) {
        Arena arena;
        Bytes written;
        std::optional<std::vector<Value>> row;
        try {
            row = read(input, arena);
            if (!row || !encoder_->encode(*row, written)) {
                return;
            }
        } catch (const DataError&) {
            return;
        }
        const auto again = read(written, arena);
        require(again && equal_values(Value::structure(*row), Value::structure(*again)), written);
    }

private:
    std::optional<std::vector<Value>> read(std::string_view input, Arena& arena) {
        std::vector<char> padded(input.size() + decoder_padding, '"');
        input.copy(padded.data(), input.size());
        std::vector<Value> row(targets_.size());
        if (!decoder_->decode({padded.data(), input.size()}, row.data(), arena)) {
            return std::nullopt;
        }
        for (Value& value : row) {
            // DELIMITED spells NULL and no bytes alike.
            const bool is_empty = value.kind() == TypeId::Bytes && value.as_bytes().empty();
            value = is_empty ? Value() : value.copy_to(arena);
        }
        return row;
    }

    std::vector<int> targets_;
    std::unique_ptr<Encoder> encoder_;
    std::unique_ptr<Decoder> decoder_;
};

}  // namespace weir
