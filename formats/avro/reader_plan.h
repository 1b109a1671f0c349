#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/type.h"
#include "formats/avro/schema.h"

// How a writer schema's types become SQL values, worked out once for each schema.
namespace weir::avro {

enum class Op : uint8_t {
    Null,
    Scalar,
    Array,
    Map,
    Record,
    Union,     ///< each branch is read as the whole type
    Branches,  ///< each branch is a field of a STRUCT
    Misfit,    ///< a bad record, if such a value ever comes
};

/// The commonest fields, which a record's loop reads without a call.
enum class Shortcut : uint8_t {
    None,
    SkipWhole,
    SkipCounted,
    SkipDouble,
    Int,
    Long,
    Double,
    String,
};

struct Plan;

/// One member of a record or a union.
struct Step {
    Shortcut shortcut = Shortcut::None;
    /// The shortcut is for the other branch of a union with null, which has this first byte.
    bool is_nullable = false;
    uint8_t value_tag = 0;
    TypeId kind = TypeId::Null;
    /// Where the value goes, or -1.
    int target = -1;
    const Node* node = nullptr;
    /// Null if the member is skipped.
    const Plan* plan = nullptr;
    std::string_view name;
};

struct Plan {
    Op op = Op::Misfit;
    const Node* node = nullptr;
    const Type* type = nullptr;
    /// Some well-formed value does not fit the type.
    bool may_refuse = false;
    /// A Union's branches, an Array's element, or a Map's key, if it has a type, and its value.
    std::vector<const Plan*> parts;
    /// Of a Record or of Branches.
    std::vector<Step> steps;
};

/// Owns plans. The nodes and types that it is given outlive it.
class Plans {
public:
    const Plan& plan(const Node& node, const Type& type);

private:
    void plan_members(Plan& plan);

    std::map<std::pair<const Node*, const Type*>, Plan> plans_;
};

/// The steps of a Record, for a row with `targets` as in `make_decoder`. An unused column is
/// skipped, unless it could make the record bad.
std::vector<Step> steps_into_row(const Plan& record, std::span<const int> targets);

}  // namespace weir::avro
