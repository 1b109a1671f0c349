#include "formats/format.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"
#include "formats/builtin.h"

namespace weir {
namespace {

constexpr std::array formats = {avro_format,     delimited_format,    json_format,
                                json_sr_format,  kafka_format,        none_format,
                                protobuf_format, protobuf_nosr_format};

/// With no columns, whatever a record holds is ignored: it has no key, or an empty row.
class NoColumns final : public Decoder, public Encoder {
public:
    explicit NoColumns(bool is_key) : is_key_(is_key) {}

    bool decode(BytesView /*bytes*/, Value* /*row*/, Arena& /*arena*/) override { return !is_key_; }
    bool encode(Row /*row*/, Bytes& /*out*/) override { return false; }

private:
    bool is_key_;
};

const Format& validated(const FormatSpec& spec) {
    const Format& format = find_format(spec.name);
    format.validate(spec);
    return format;
}

}  // namespace

void Format::validate(const FormatSpec& spec) const {
    const std::string_view side = spec.is_key ? "KEY" : "VALUE";
    if (!(spec.is_key ? traits_.as_key : traits_.as_value)) {
        throw Error(concat(traits_.name, " cannot be a ", side, "_FORMAT."));
    }
    for (const auto& [option, value] : spec.options) {
        if (std::ranges::count(traits_.options, option) == 0) {
            throw Error(concat("The ", traits_.name, " format takes no ", side, "_", option, "."));
        }
    }
    if (spec.unwrapped && traits_.wraps && spec.columns.size() > 1) {
        throw Error(concat("Only a single column can be unwrapped, and there are ",
                           spec.columns.size(), "."));
    }
    check(spec);
}

const Format& find_format(std::string_view name) {
    const std::string upper = to_upper(name);
    std::vector<std::string> names;
    for (const auto format : formats) {
        if (format().traits().name == upper) {
            return format();
        }
        names.emplace_back(format().traits().name);
    }
    const std::string choices = concat(" The formats are ", join(names, ", "), ".");
    throw Error(concat("Unknown format: ", upper, ".", did_you_mean(upper, names), choices));
}

std::unique_ptr<Decoder> make_decoder(const FormatSpec& spec, std::span<const int> targets,
                                      WriterSchemas* schemas) {
    const Format& format = validated(spec);
    if (spec.columns.empty()) {
        return std::make_unique<NoColumns>(spec.is_key);
    }
    return format.decoder(spec, targets, schemas);
}

std::unique_ptr<Encoder> make_encoder(const FormatSpec& spec) {
    const Format& format = validated(spec);
    if (spec.columns.empty()) {
        return std::make_unique<NoColumns>(spec.is_key);
    }
    return format.encoder(spec);
}

}  // namespace weir
