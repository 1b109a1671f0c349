#include "core/error.h"
#include "core/text.h"
#include "formats/builtin.h"

namespace weir {
namespace {

/// No valid spec has columns, so `make_decoder` and `make_encoder` serve it on their own.
class NoneFormat final : public Format {
public:
    NoneFormat() : Format({.name = "NONE", .as_value = false}) {}

    std::unique_ptr<Decoder> decoder(const FormatSpec& spec, std::span<const int> targets,
                                     WriterSchemas* /*schemas*/) const override {
        return make_decoder(spec, targets);
    }

    std::unique_ptr<Encoder> encoder(const FormatSpec& spec) const override {
        return make_encoder(spec);
    }

private:
    void check(const FormatSpec& spec) const override {
        if (!spec.columns.empty()) {
            throw Error(concat("The NONE format is for streams with no key, but ",
                               quote_name(spec.columns[0].name),
                               " is a key column. Choose another KEY_FORMAT."));
        }
    }
};

}  // namespace

const Format& none_format() {
    static const NoneFormat format;
    return format;
}

}  // namespace weir
