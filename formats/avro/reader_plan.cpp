#include "formats/avro/reader_plan.h"

#include <algorithm>

namespace weir::avro {
namespace {

enum class Fit : uint8_t { Never, Sometimes, Always };

Fit always_if(bool fits) {
    return fits ? Fit::Always : Fit::Never;
}

Fit whole_fit(const Node& node, TypeId type) {
    switch (type) {
        case TypeId::Integer:
            return node.kind == Kind::Int ? Fit::Always : Fit::Sometimes;
        case TypeId::Date:
            return always_if(node.kind == Kind::Int && node.logical != Logical::Time);
        case TypeId::Time:
            return node.logical == Logical::None || node.logical == Logical::Time ? Fit::Sometimes
                                                                                  : Fit::Never;
        case TypeId::Timestamp:
            return always_if(node.kind == Kind::Long && node.logical != Logical::Time);
        case TypeId::Decimal:
            return Fit::Sometimes;
        default:
            return always_if(type == TypeId::Bigint || type == TypeId::Double ||
                             type == TypeId::String);
    }
}

Fit scalar_fit(const Node& node, TypeId type) {
    const bool is_text = type == TypeId::String;
    if (node.logical == Logical::Decimal && type != TypeId::Bytes) {
        return is_text || type == TypeId::Decimal || type == TypeId::Double ? Fit::Sometimes
                                                                            : Fit::Never;
    }
    switch (node.kind) {
        case Kind::Boolean:
            return always_if(is_text || type == TypeId::Boolean);
        case Kind::Int:
        case Kind::Long:
            return whole_fit(node, type);
        case Kind::Float:
        case Kind::Double:
            return always_if(is_text || type == TypeId::Double);
        case Kind::Bytes:
        case Kind::String:
            return always_if(is_text || type == TypeId::Bytes);
        case Kind::Fixed:
            return always_if(type == TypeId::Bytes);
        case Kind::Enum:
            return always_if(is_text);
        default:
            return Fit::Never;
    }
}

/// `type` is Null for a field that is skipped.
Shortcut shortcut_for(const Node& node, TypeId type) {
    const auto choose = [&](Shortcut skip, Shortcut read, bool is_plain) {
        if (type == TypeId::Null) {
            return skip;
        }
        return is_plain && scalar_fit(node, type) == Fit::Always ? read : Shortcut::None;
    };
    switch (node.kind) {
        case Kind::Int:
            return choose(
                Shortcut::SkipWhole, Shortcut::Int,
                type == TypeId::Integer || type == TypeId::Bigint || type == TypeId::Date);
        case Kind::Long:
            return choose(Shortcut::SkipWhole, Shortcut::Long,
                          type == TypeId::Bigint || (type == TypeId::Timestamp && node.units == 1));
        case Kind::Double:
            return choose(Shortcut::SkipDouble, Shortcut::Double, type == TypeId::Double);
        case Kind::Bytes:
        case Kind::String:
            return choose(Shortcut::SkipCounted, Shortcut::String, type == TypeId::String);
        default:
            return Shortcut::None;
    }
}

void choose_shortcut(Step& step) {
    const Node* value = step.node;
    std::optional<uint8_t> tag;
    if (value->kind == Kind::Union && value->members.size() == 2) {
        const size_t place = value->members.front().type->kind == Kind::Null ? 1 : 0;
        if (value->members[1 - place].type->kind == Kind::Null) {
            value = value->members[place].type;
            tag = static_cast<uint8_t>(place * 2);
        }
    }
    step.kind = step.plan == nullptr ? TypeId::Null : step.plan->type->id();
    const bool only_checks = step.plan != nullptr && step.target < 0;
    step.shortcut = only_checks ? Shortcut::None : shortcut_for(*value, step.kind);
    step.is_nullable = tag && step.shortcut != Shortcut::None;
    step.value_tag = tag.value_or(0);
}

}  // namespace

// Each call goes into a part of the SQL type or out of a union, so a recursive schema ends too.
const Plan& Plans::plan(const Node& node, const Type& type) {
    const auto [place, is_new] = plans_.try_emplace({&node, &type});
    Plan& made = place->second;
    if (!is_new) {
        return made;
    }
    made.node = &node;
    made.type = &type;
    const bool takes_map = type.is(TypeId::Map) && type.key().is(TypeId::String);
    if (node.kind == Kind::Null) {
        made.op = Op::Null;
    } else if (is_struct_of_branches(node, type)) {
        made.op = Op::Branches;
        plan_members(made);
    } else if (node.kind == Kind::Union) {
        made.op = Op::Union;
        for (const Member& branch : node.members) {
            made.parts.push_back(&plan(*branch.type, type));
        }
    } else if (node.kind == Kind::Record && type.is(TypeId::Struct)) {
        made.op = Op::Record;
        plan_members(made);
    } else if (node.kind == Kind::Array && type.is(TypeId::Array)) {
        made.op = Op::Array;
        made.parts = {&plan(*node.element, type.element())};
    } else if (node.kind == Kind::Map && takes_map) {
        made.op = Op::Map;
        made.parts = {&plan(*node.element, type.element())};
    } else if (const Node* entry = entry_of(node); entry != nullptr && takes_map) {
        made.op = Op::Map;
        made.parts = {&plan(*entry->members.front().type, type.key()),
                      &plan(*entry->members.back().type, type.element())};
    } else {
        const Fit fit = scalar_fit(node, type.id());
        made.op = fit == Fit::Never ? Op::Misfit : Op::Scalar;
        made.may_refuse = fit != Fit::Always;
    }
    made.may_refuse = made.may_refuse || std::ranges::any_of(made.parts, &Plan::may_refuse);
    return made;
}

void Plans::plan_members(Plan& plan) {
    const std::span<const Field> fields = plan.type->fields();
    const std::vector<int> places = match_members(*plan.node, fields);
    for (size_t i = 0; i < places.size(); ++i) {
        const Member& member = plan.node->members[i];
        Step step{.target = places[i], .node = member.type, .name = member.name};
        if (step.target >= 0) {
            step.name = fields[step.target].name;
            step.plan = &this->plan(*member.type, fields[step.target].type);
            plan.may_refuse = plan.may_refuse || step.plan->may_refuse;
        }
        choose_shortcut(step);
        plan.steps.push_back(step);
    }
}

std::vector<Step> steps_into_row(const Plan& record, std::span<const int> targets) {
    std::vector<Step> steps = record.steps;
    for (Step& step : steps) {
        if (step.target >= 0) {
            step.target = targets[step.target];
            step.plan = step.target >= 0 || step.plan->may_refuse ? step.plan : nullptr;
            choose_shortcut(step);
        }
    }
    return steps;
}

}  // namespace weir::avro
