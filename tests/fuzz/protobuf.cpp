#include <memory>
#include <vector>

#include "core/json_text.h"
#include "formats/schema_format.h"
#include "tests/fuzz/round_trip.h"

namespace weir {
namespace {

/// What no generated schema has.
constexpr auto written_by_others = R"(
    syntax = "proto2";
    import "google/protobuf/wrappers.proto";
    message M {
      enum E { X = 1; Y = -1; }
      message Inner { optional sint64 a = 1; repeated fixed32 b = 2; optional M parent = 3; }
      required uint32 a = 1;
      repeated E b = 2;
      oneof c { float d = 3; Inner e = 4; google.protobuf.BytesValue f = 5; }
      map<int64, Inner> g = 6;
      repeated group H = 7 { optional sfixed64 i = 1; }
      optional string j = 100000;
    }
    message N { optional int32 a = 2; })";

/// Reads the bodies of that schema, with every `stride`th column in use.
class Foreign {
public:
    explicit Foreign(size_t stride) {
        const SchemaFormat& format = *find_schema_format("PROTOBUF");
        type_ = format.type_of(schema_, spec_);
        spec_.columns.assign(type_.fields().begin(), type_.fields().end());
        targets_.resize(spec_.columns.size(), -1);
        for (size_t i = 0; i < targets_.size(); i += stride) {
            targets_[i] = static_cast<int>(i);
        }
        decoder_ = format.body_decoder(schema_, spec_, targets_);
    }

    /// Whether it reads. Making text of the row touches all that it points to.
    bool reads(std::string_view input) {
        std::vector<char> padded(input.size() + decoder_padding, '\x80');
        input.copy(padded.data(), input.size());
        std::vector<Value> row(targets_.size());
        Arena arena;
        try {
            decoder_->decode({padded.data(), input.size()}, row.data(), arena);
        } catch (const DataError&) {
            return false;
        }
        std::string text;
        append_json(text, Value::structure(row), type_);
        return true;
    }

private:
    Schema schema_{.type = "PROTOBUF", .text = written_by_others};
    FormatSpec spec_;
    Type type_;
    std::vector<int> targets_;
    std::unique_ptr<Decoder> decoder_;
};

FormatSpec generated(std::map<std::string, std::string> options) {
    const Type inner = Type::structure(
        {{"X", TypeId::Date}, {"Y", TypeId::Time}, {"Z", TypeId::Timestamp}, {"W", TypeId::Bytes}});
    return {.name = "PROTOBUF_NOSR",
            .columns = {{"S", TypeId::String},
                        {"I", TypeId::Integer},
                        {"D", TypeId::Double},
                        {"N", Type::decimal(30, 2)},
                        {"B", TypeId::Boolean},
                        {"A", Type::array(inner)},
                        {"M", Type::map(TypeId::String, Type::array(TypeId::Bigint))}},
            .options = std::move(options)};
}

}  // namespace

void fuzz(std::string_view input) {
    // The readers last, as they do in a query, so what a bad record leaves behind is tested too.
    static RoundTrip plain(generated({}));
    static RoundTrip wrapped(generated({{"PROTOBUF_NULLABLE_REPRESENTATION", "WRAPPER"}}));
    static Foreign all(1);
    static Foreign some(2);
    plain.check(input);
    wrapped.check(input);
    const bool all_read = all.reads(input);
    require(some.reads(input) || !all_read, "what reads whole also reads in part");
}

}  // namespace weir
