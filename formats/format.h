#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/arena.h"
#include "core/bytes.h"
#include "core/format_spec.h"
#include "core/value.h"

namespace weir {

/// How many readable bytes must follow the input of a Decoder. What they hold does not matter.
inline constexpr size_t decoder_padding = 64;

/// Turns keys or values into columns. One thread uses it at a time.
class Decoder {
public:
    virtual ~Decoder() = default;

    /// Sets the targets in `row`, which arrive NULL. Strings may point into `bytes`, so those must
    /// outlive the row. Returns false if the bytes spell "no key" or "no value", as JSON's `null`
    /// does. Throws DataError, with the column and the cause, and may then have set some targets.
    virtual bool decode(BytesView bytes, Value* row, Arena& arena) = 0;
};

/// Turns columns into keys or values. One thread uses it at a time.
class Encoder {
public:
    virtual ~Encoder() = default;

    /// `row` starts with the spec's columns. Appends to `out`, or appends nothing and returns false
    /// if the result is a null key or value. Throws DataError, and may then have appended a part.
    virtual bool encode(Row row, Bytes& out) = 0;
};

/// Where a Decoder finds the schemas that records name by their ids.
class WriterSchemas {
public:
    virtual ~WriterSchemas() = default;

    /// Null if the registry has no such schema. Throws Unavailable if that is not known yet, and
    /// `Decoder::decode` lets that pass: the record is not bad, and must be decoded again.
    virtual std::shared_ptr<const Schema> find(int32_t id) = 0;
};

struct FormatTraits {
    /// As WITH clauses spell it, in upper case.
    std::string_view name;
    /// It can put an object around a single column. WRAP_SINGLE_VALUE=true needs this.
    bool wraps = false;
    /// It can write a single column bare. WRAP_SINGLE_VALUE=false needs this.
    bool unwraps = false;
    bool as_key = true;
    bool as_value = true;
    /// The names that FormatSpec::options may hold: "DELIMITER" for KEY_ and VALUE_DELIMITER.
    std::vector<std::string> options;
};

/// One way to hold columns in bytes. It has no state, so any thread may call it.
class Format {
public:
    explicit Format(FormatTraits traits) : traits_(std::move(traits)) {}
    virtual ~Format() = default;

    const FormatTraits& traits() const { return traits_; }

    /// Throws Error if this format cannot hold the spec's columns, or an option is unknown or
    /// wrong. A spec with no columns is valid: it reads nothing and writes null. A format that
    /// cannot wrap ignores `unwrapped`.
    void validate(const FormatSpec& spec) const;

    /// Call these through `make_decoder` and `make_encoder`. The spec is valid and has columns.
    virtual std::unique_ptr<Decoder> decoder(const FormatSpec& spec, std::span<const int> targets,
                                             WriterSchemas* schemas) const = 0;
    virtual std::unique_ptr<Encoder> encoder(const FormatSpec& spec) const = 0;

private:
    /// The checks of `validate` that the traits do not express.
    virtual void check(const FormatSpec& spec) const = 0;

    FormatTraits traits_;
};

/// Ignores case. Throws Error for a name that is unknown, or that weir does not support.
const Format& find_format(std::string_view name);

/// `targets[i]` is the place in the output row of the spec's column i, or -1 if nothing reads it.
/// No place stands twice. An unused column that does not fit its type still fails its record.
/// `schemas` outlives the decoder. Only a format with a registry needs it.
std::unique_ptr<Decoder> make_decoder(const FormatSpec& spec, std::span<const int> targets,
                                      WriterSchemas* schemas = nullptr);
std::unique_ptr<Encoder> make_encoder(const FormatSpec& spec);

}  // namespace weir
