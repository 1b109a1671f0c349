#include <algorithm>
#include <utility>
#include <vector>

#include "core/decimal.h"
#include "core/error.h"
#include "core/text.h"
#include "formats/avro/codec.h"
#include "formats/avro/wire.h"
#include "formats/coercion.h"

namespace weir::avro {
namespace {

/// How the values of one SQL type are written as one Avro type.
struct Slot {
    /// Never a union, unless the value is a STRUCT of its branches. Null if nothing fills it.
    const Node* node = nullptr;
    TypeId kind = TypeId::Null;
    /// What comes before a value: the index of its branch, if it is in a union.
    Bytes prefix;
    /// What stands for NULL. None if nothing can.
    std::optional<Bytes> absent;
    /// For a member: its name, and the field that fills it or -1.
    std::string name;
    int field = -1;
    /// A record's fields, a union's branches, an array's element, or a map's key and value.
    std::vector<Slot> parts;
    Type decimal;
};

/// From 0, where the node cannot hold the type, to 2, where it is the type's own.
int suitability(const Node& node, const Type& type) {
    const Kind kind = node.kind;
    const auto rank = [](bool is_own, bool is_possible) {
        return (is_own ? 1 : 0) + (is_own || is_possible ? 1 : 0);
    };
    const auto is_plain = [&](Kind wanted) {
        return kind == wanted && node.logical == Logical::None;
    };
    const bool is_whole = kind == Kind::Int || kind == Kind::Long;
    switch (type.id()) {
        case TypeId::Boolean:
            return rank(kind == Kind::Boolean, false);
        case TypeId::Integer:
            return rank(is_plain(Kind::Int), is_whole);
        case TypeId::Bigint:
            return rank(is_plain(Kind::Long), is_whole);
        case TypeId::Double:
            return rank(kind == Kind::Double, kind == Kind::Float);
        case TypeId::Decimal:
            return rank(node.logical == Logical::Decimal, false);
        case TypeId::String:
            return rank(kind == Kind::String, kind == Kind::Enum);
        case TypeId::Bytes:
            return rank(is_plain(Kind::Bytes), is_plain(Kind::Fixed));
        case TypeId::Date:
            return rank(node.logical == Logical::Date, is_plain(Kind::Int));
        case TypeId::Time:
            return rank(node.logical == Logical::Time, is_plain(Kind::Int));
        case TypeId::Timestamp:
            return rank(node.logical == Logical::Timestamp, is_plain(Kind::Long));
        case TypeId::Array:
            return rank(kind == Kind::Array, false);
        case TypeId::Map:
            return rank(kind == Kind::Map, entry_of(node) != nullptr);
        case TypeId::Struct:
            return rank(kind == Kind::Record || is_struct_of_branches(node, type), false);
        case TypeId::Null:
            break;
    }
    return 0;
}

Bytes branch_index(ptrdiff_t place) {
    Bytes bytes;
    put_signed(bytes, place);
    return bytes;
}

std::optional<Bytes> null_of(const Node& node) {
    if (node.kind == Kind::Null) {
        return Bytes();
    }
    const auto null = std::ranges::find(node.members, Kind::Null,
                                        [](const Member& branch) { return branch.type->kind; });
    if (node.kind != Kind::Union || null == node.members.end()) {
        return std::nullopt;
    }
    return branch_index(null - node.members.begin());
}

Slot compile(const Node& node, const Type& type);

Slot compile_member(const Member& member, int place, std::span<const Field> fields) {
    Slot slot;
    if (place >= 0) {
        try {
            slot = compile(*member.type, fields[place].type);
        } catch (const Error& error) {
            throw Error(concat(quote_name(fields[place].name), ": ", error.what()));
        }
    }
    slot.name = member.name;
    slot.field = place;
    // A NULL that was given stays one where it can, and a field that was not given has its default.
    if (!slot.absent) {
        slot.absent = encoded_default(member);
    }
    if (!slot.absent) {
        slot.absent = null_of(*member.type);
    }
    return slot;
}

void compile_members(Slot& slot, std::span<const Field> fields) {
    const Node& node = *slot.node;
    const std::vector<int> places = match_members(node, fields);
    std::vector<bool> is_placed(fields.size());
    for (size_t i = 0; i < places.size(); ++i) {
        const Slot& part =
            slot.parts.emplace_back(compile_member(node.members[i], places[i], fields));
        if (part.field >= 0) {
            is_placed[part.field] = true;
        } else if (node.kind == Kind::Record && !part.absent) {
            throw Error(concat("nothing fills the field ", part.name, " of ", node.name,
                               ", which has no default"));
        }
    }
    for (size_t i = 0; i < fields.size(); ++i) {
        if (!is_placed[i]) {
            throw Error(concat(node.name, " has no field for ", quote_name(fields[i].name)));
        }
    }
}

Slot compile(const Node& node, const Type& type) {
    Slot slot{.node = &node, .kind = type.id(), .absent = null_of(node)};
    if (node.kind == Kind::Union && !node.members.empty() && !is_struct_of_branches(node, type)) {
        const auto best = std::ranges::max_element(
            node.members, {}, [&](const Member& each) { return suitability(*each.type, type); });
        slot.node = best->type;
        slot.prefix = branch_index(best - node.members.begin());
    }
    const Node& chosen = *slot.node;
    if (suitability(chosen, type) == 0) {
        throw Error(concat(type.to_string(), " cannot be written as an Avro ", node.name));
    }
    if (type.is(TypeId::Struct)) {
        compile_members(slot, type.fields());
    } else if (type.is(TypeId::Array)) {
        slot.parts.push_back(compile(*chosen.element, type.element()));
    } else if (type.is(TypeId::Map)) {
        static const Node string{.kind = Kind::String, .name = "string"};
        const Node* entry = entry_of(chosen);
        const bool is_array = entry != nullptr;
        slot.parts.push_back(compile(is_array ? *entry->members[0].type : string, type.key()));
        slot.parts.push_back(
            compile(is_array ? *entry->members[1].type : *chosen.element, type.element()));
    } else if (type.is(TypeId::Decimal)) {
        slot.decimal = Type::decimal(chosen.precision, chosen.scale);
    }
    return slot;
}

class Writer final : public Encoder {
public:
    Writer(const Schema& schema, const FormatSpec& spec)
        : schema_(schema),
          is_unwrapped_(spec.unwrapped),
          root_(compile(schema_.root(), spec.unwrapped ? spec.columns.front().type
                                                       : Type::structure(spec.columns))),
          width_(spec.columns.size()) {}

    bool encode(Row row, Bytes& out) override {
        const Value whole = is_unwrapped_ ? row.front() : Value::structure(row.first(width_));
        if (whole.is_null()) {
            return false;
        }
        if (schema_.root().kind == Kind::Bytes) {
            // Confluent's serializer leaves the length out.
            out += bytes_of(root_, whole);
        } else {
            write(root_, whole, out);
        }
        return true;
    }

private:
    void write(const Slot& slot, Value value, Bytes& out) {
        if (value.is_null()) {
            if (!slot.absent) {
                throw DataError("the schema allows no NULL here, and has no default");
            }
            out += *slot.absent;
            return;
        }
        for (const char byte : slot.prefix) {
            out += byte;
        }
        switch (slot.node->kind) {
            case Kind::Boolean:
                out += value.as_bool() ? '\1' : '\0';
                break;
            case Kind::Int:
            case Kind::Long:
                put_signed(out, whole_of(slot, value.as_int()));
                break;
            case Kind::Float:
            case Kind::Double:
                put_real(out, slot.node->kind, value.as_double());
                break;
            case Kind::String:
            case Kind::Bytes:
                put_counted(out, bytes_of(slot, value));
                break;
            case Kind::Fixed:
                write_fixed(slot, bytes_of(slot, value), out);
                break;
            case Kind::Enum:
                write_symbol(*slot.node, value.as_bytes(), out);
                break;
            case Kind::Array:
            case Kind::Map:
                write_items(slot, value.items(), out);
                break;
            case Kind::Record:
                write_fields(slot, value.items(), out);
                break;
            case Kind::Union:
                write_branch(slot, value.items(), out);
                break;
            case Kind::Null:
                break;
        }
    }

    static int64_t whole_of(const Slot& slot, int64_t number) {
        const bool is_time = slot.kind == TypeId::Time || slot.kind == TypeId::Timestamp;
        int64_t scaled = 0;
        if (__builtin_mul_overflow(number, is_time ? slot.node->units : 1, &scaled) ||
            (slot.node->kind == Kind::Int && !std::in_range<int32_t>(scaled))) {
            throw DataError(concat("the number does not fit an Avro ", slot.node->name));
        }
        return scaled;
    }

    BytesView bytes_of(const Slot& slot, Value value) {
        if (slot.kind != TypeId::Decimal) {
            return value.as_bytes();
        }
        arena_.reset();
        unscaled_.clear();
        decimal::append_unscaled(
            unscaled_, decimal::fit(value, slot.decimal, decimal::Rounding::Unnecessary, arena_));
        return unscaled_;
    }

    static void write_fixed(const Slot& slot, BytesView bytes, Bytes& out) {
        const size_t size = slot.node->size;
        constexpr size_t longest_decimal = decimal::max_digits / 2;
        if (slot.kind == TypeId::Decimal && bytes.size() < size && size <= longest_decimal) {
            out.append(size - bytes.size(), static_cast<int8_t>(bytes.front()) < 0 ? '\xFF' : '\0');
        } else if (bytes.size() != size) {
            throw DataError(
                concat(slot.node->name, " takes ", size, " bytes, and not ", bytes.size()));
        }
        out += bytes;
    }

    static void write_symbol(const Node& node, std::string_view symbol, Bytes& out) {
        const auto found = std::ranges::find(node.symbols, symbol);
        if (found == node.symbols.end()) {
            throw DataError(concat("the enum ", node.name, " has no such symbol"));
        }
        put_signed(out, found - node.symbols.begin());
    }

    void write_items(const Slot& slot, Row items, Bytes& out) {
        const size_t width = slot.parts.size();
        if (!items.empty()) {
            put_signed(out, static_cast<int64_t>(items.size() / width));
        }
        for (size_t i = 0; i < items.size(); ++i) {
            write(slot.parts[i & (width - 1)], items[i], out);
        }
        out += '\0';
    }

    void write_fields(const Slot& slot, Row fields, Bytes& out) {
        for (const Slot& part : slot.parts) {
            try {
                write(part, part.field < 0 ? Value() : fields[part.field], out);
            } catch (const DataError& error) {
                throw error_in(part.name, error);
            }
        }
    }

    void write_branch(const Slot& slot, Row fields, Bytes& out) {
        const auto is_set = [&](const Slot& part) {
            return part.field >= 0 && !fields[part.field].is_null();
        };
        if (std::ranges::count_if(slot.parts, is_set) > 1) {
            throw DataError("a union takes one branch, and several are not NULL");
        }
        const auto branch = std::ranges::find_if(slot.parts, is_set);
        if (branch == slot.parts.end()) {
            write(slot, Value(), out);
            return;
        }
        put_signed(out, branch - slot.parts.begin());
        write(*branch, fields[branch->field], out);
    }

    ParsedSchema schema_;
    bool is_unwrapped_;
    Slot root_;
    size_t width_;
    Arena arena_;
    Bytes unscaled_;
};

}  // namespace

std::unique_ptr<Encoder> make_writer(const Schema& schema, const FormatSpec& spec) {
    return std::make_unique<Writer>(schema, spec);
}

}  // namespace weir::avro
