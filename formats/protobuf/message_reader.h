#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/arena.h"
#include "core/value.h"
#include "formats/protobuf/element_reader.h"
#include "formats/protobuf/schema.h"

namespace weir::protobuf {

/// Reads one kind of message into columns, or into a struct's fields. One thread uses it at a time.
///
/// A table says what to do for each tag. The common scalars go straight into the row. For the other
/// fields that are used, the loop only notes where they stand, because the wire format lets a list
/// or a message come in parts, and lets a later member of a oneof cancel an earlier one.
class MessageReader {
public:
    /// `message` outlives the reader, and `targets` is as for `make_decoder`. Throws DataError if a
    /// column, used or not, has a type that its field cannot be read as.
    MessageReader(const Message& message, std::span<const Field> columns,
                  std::span<const int> targets);
    ~MessageReader();

    /// The bytes are padded as a Decoder's input is. Throws DataError.
    void read(BytesView bytes, Value* row, Arena& arena);

private:
    enum class Action : uint8_t {
        Skip,
        SkipVarint,
        SkipSized,
        Int32,
        Int64,
        Bool,
        Double,
        String,
        Note,
        NotePacked,
        WrongWire,
    };

    struct Step {
        Action action = Action::Skip;
        TypeId type = TypeId::Null;
        /// The target for a scalar, and else the field's place in the message.
        int place = 0;
    };

    /// A column, or a member of a oneof's struct, and how its field is read.
    struct Output {
        std::string name;
        size_t field = 0;
        /// -1 if nothing reads it.
        int target = -1;
        /// Its place in the struct at the target, or -1 if it is the target itself.
        int member = -1;
        TypeId type = TypeId::Null;
        /// One of these two is set. The second reads the entries of a map.
        std::unique_ptr<ElementReader> element;
        std::unique_ptr<MessageReader> entry;
    };

    struct OneofOutput {
        size_t oneof = 0;
        int target = -1;
        size_t members = 0;
        /// The struct of the record in hand.
        Value* fields = nullptr;
    };

    void add_column(const Field& column, int target);
    void add_output(const Field& column, const MessageField& field, int target, int member);
    void add_steps(size_t field);
    static bool is_direct(const MessageField& field, const Output& output, Step& step);
    void set_step(uint32_t tag, Step step);
    Step distant_step(uint64_t tag) const;

    const char* read_other(Step step, uint64_t tag, const char* position, const char* end);
    void note(size_t field, Payload payload);
    void note_packed(size_t field, BytesView elements);
    void read_noted(Value* row, Arena& arena);
    Value read_output(Output& output, Arena& arena);
    Value read_map(MessageReader& entry, std::span<const Payload> payloads, Arena& arena);

    const Message& message_;
    /// By tag. The few that are too large for it are in `distant_steps_`.
    std::vector<Step> steps_;
    std::map<uint64_t, Step> distant_steps_;
    /// The targets of the direct fields that have no presence, with their default values.
    std::vector<std::pair<int, Value>> defaults_;
    std::vector<Output> outputs_;
    std::vector<OneofOutput> oneof_outputs_;

    // What the record in hand holds. The memory is kept for the next one.
    std::vector<std::vector<Payload>> noted_;
    /// For each oneof, the field that came last, or -1.
    std::vector<int> chosen_;
    std::vector<size_t> noted_fields_;
    std::vector<Value> pairs_;
};

}  // namespace weir::protobuf
