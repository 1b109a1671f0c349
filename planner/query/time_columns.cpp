#include "planner/query/time_columns.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "core/text.h"
#include "functions/operators/operators.h"
#include "planner/expression_binder.h"
#include "planner/lineage.h"
#include "planner/query/relation.h"

namespace weir::planning {
namespace {

using Kind = plan::Expr::Kind;

constexpr int64_t longest = plan::StreamJoin::forever;

/// The functions whose result is the same instant as their argument.
constexpr std::array<std::string_view, 3> conversions = {"UNIX_TIMESTAMP", "FROM_UNIXTIME",
                                                         "AS_VALUE"};

/// For a part of a lineage: the column, without the parentheses and calls that keep its instant.
std::string_view bare_column(std::string_view text) {
    for (size_t open = text.find('('); open != std::string_view::npos; open = text.find('(')) {
        const size_t start = text.find_first_not_of(' ');
        const std::string_view call = text.substr(start, open - start);
        if (!call.empty() && call != "COALESCE" && std::ranges::count(conversions, call) == 0) {
            return text;
        }
        text.remove_prefix(open + 1);
    }
    const size_t first = text.find_first_not_of(' ');
    return first == std::string_view::npos
               ? ""
               : text.substr(first, text.find_last_not_of(" )") + 1 - first);
}

using RolesByOrigin = std::map<std::string, TimeRole, std::less<>>;

void add_sources(const plan::Step& step, RolesByOrigin& roles) {
    if (const auto* read = std::get_if<plan::ReadTopic>(&step.action)) {
        roles[concat(read->name, '.', row_time)] = TimeRole::EventTime;
        roles[concat(read->name, '.', window_start)] = TimeRole::WindowStart;
        roles[concat(read->name, '.', window_end)] = TimeRole::WindowEnd;
        if (read->timestamp) {
            const std::string origin = trace(*read->timestamp, lineage(step));
            roles[std::string(bare_column(origin))] = TimeRole::EventTime;
        }
    }
    for (const plan::Step& input : step.inputs) {
        add_sources(input, roles);
    }
}

/// The branches of a union, or the arguments of COALESCE, must agree.
TimeRole role_of(std::string origin, const RolesByOrigin& known) {
    std::ranges::replace(origin, '|', ',');
    std::optional<TimeRole> role;
    for (const std::string_view part : split(origin, ',')) {
        const auto found = known.find(bare_column(part));
        if (found == known.end() || role.value_or(found->second) != found->second) {
            return TimeRole::None;
        }
        role = found->second;
    }
    return role.value_or(TimeRole::None);
}

/// A sum of columns, each times a whole number, and a constant.
struct Sum {
    std::map<size_t, int64_t> factors;
    int64_t constant = 0;

    /// False if a number grows out of range.
    bool add(const Sum& other, int64_t factor) {
        bool fits = add_product(constant, other.constant, factor);
        for (const auto& [column, own] : other.factors) {
            fits = add_product(factors[column], own, factor) && fits;
        }
        std::erase_if(factors, [](const auto& entry) { return entry.second == 0; });
        return fits;
    }

private:
    static bool add_product(int64_t& total, int64_t number, int64_t factor) {
        int64_t product = 0;
        return !__builtin_mul_overflow(number, factor, &product) &&
               !__builtin_add_overflow(total, product, &total) && total > -longest &&
               total < longest;
    }
};

bool is_whole(const Type& type) {
    return type.is(TypeId::Integer) || type.is(TypeId::Bigint) || type.is(TypeId::Timestamp);
}

std::optional<Sum> plus(std::optional<Sum> sum, const std::optional<Sum>& other, int64_t factor) {
    return sum && other && sum->add(*other, factor) ? sum : std::nullopt;
}

std::optional<Sum> times(const std::optional<Sum>& left, const std::optional<Sum>& right) {
    if (left && left->factors.empty()) {
        return plus(Sum(), right, left->constant);
    }
    return right && right->factors.empty() ? plus(Sum(), left, right->constant) : std::nullopt;
}

std::optional<Sum> as_sum(const plan::Expr& expr) {
    if (!is_whole(expr.type)) {
        return std::nullopt;
    }
    if (expr.kind == Kind::Column) {
        return Sum{.factors = {{expr.index, 1}}};
    }
    if (expr.kind == Kind::Constant) {
        Arena arena;
        const Value value = constant_value(expr, arena);
        return value.is_null() ? std::nullopt : std::optional(Sum{.constant = value.as_int()});
    }
    if (expr.kind != Kind::Call) {
        return std::nullopt;
    }
    const std::string& name = expr.name;
    const size_t count = expr.arguments.size();
    const auto argument = [&](size_t i) { return as_sum(expr.arguments[i]); };
    const bool widens = name == op::cast && expr.type.is(TypeId::Bigint);
    if (count == 1 && (widens || std::ranges::count(conversions, name) != 0)) {
        return argument(0);
    }
    if (name == op::subtract && count == 1) {
        return plus(Sum(), argument(0), -1);
    }
    if (name == op::add || name == op::subtract) {
        return plus(argument(0), argument(1), name == op::add ? 1 : -1);
    }
    if (name == op::multiply) {
        return times(argument(0), argument(1));
    }
    if (name == "TIMESTAMPADD" || name == "TIMESTAMPSUB") {
        return plus(argument(2), times(argument(0), argument(1)), name == "TIMESTAMPADD" ? 1 : -1);
    }
    return std::nullopt;
}

class BoundFinder {
public:
    BoundFinder(const std::vector<TimeRole>& roles, size_t left_width)
        : roles_(roles), left_width_(left_width) {}

    void add(const plan::Expr& condition) {
        if (condition.kind == Kind::And) {
            for (const plan::Expr& part : condition.arguments) {
                add(part);
            }
        }
        if (condition.kind != Kind::Call || condition.arguments.size() != 2) {
            return;
        }
        const std::string& name = condition.name;
        if (name == op::less || name == op::less_or_equal || name == op::equal) {
            add_order(condition.arguments.front(), condition.arguments.back(), name == op::less);
        }
        if (name == op::greater || name == op::greater_or_equal || name == op::equal) {
            add_order(condition.arguments.back(), condition.arguments.front(), name == op::greater);
        }
    }

    /// Where several pairs of columns are bound, the closest pair counts.
    std::optional<TimeBound> result() const {
        std::optional<TimeBound> best;
        for (const auto& [columns, bound] : bounds_) {
            if (bound.before != longest && bound.after != longest &&
                (!best || bound.before + bound.after < best->before + best->after)) {
                best = bound;
            }
        }
        return best;
    }

private:
    void add_order(const plan::Expr& low, const plan::Expr& high, bool is_strict) {
        const std::optional<Sum> room = plus(as_sum(high), Sum{.constant = is_strict ? 1 : 0}, -1);
        if (low.kind == Kind::Call && low.name == "ABS") {
            add_margin(plus(room, as_sum(low.arguments.front()), -1));
            add_margin(plus(room, as_sum(low.arguments.front()), 1));
        } else {
            add_margin(plus(room, as_sum(low), -1));
        }
    }

    /// The sum is known not to be negative.
    void add_margin(const std::optional<Sum>& margin) {
        if (!margin || margin->factors.size() != 2) {
            return;
        }
        const auto [left, left_factor] = *margin->factors.begin();
        const auto [right, right_factor] = *margin->factors.rbegin();
        if (left >= left_width_ || right < left_width_ || roles_[left] == TimeRole::None ||
            roles_[right] == TimeRole::None || left_factor != -right_factor ||
            (left_factor != 1 && right_factor != 1)) {
            return;
        }
        TimeBound& bound =
            bounds_.try_emplace({left, right}, TimeBound{left, right, longest, longest})
                .first->second;
        int64_t& reach = left_factor == 1 ? bound.after : bound.before;
        reach = std::min(reach, margin->constant);
    }

    const std::vector<TimeRole>& roles_;
    size_t left_width_;
    std::map<std::pair<size_t, size_t>, TimeBound> bounds_;
};

/// How long the step itself holds a row back, or keeps it for a later result.
int64_t own_disorder(const plan::Step& step) {
    if (const auto* read = std::get_if<plan::ReadTopic>(&step.action)) {
        return step.shape.is_table ? 0 : read->topic.window.size;
    }
    if (const auto* join = std::get_if<plan::StreamJoin>(&step.action)) {
        return std::max({join->before, join->after, int64_t{0}}) + join->grace.value_or(0);
    }
    const auto* aggregate = std::get_if<plan::Aggregate>(&step.action);
    return aggregate != nullptr ? aggregate->window.size + aggregate->window.grace.value_or(0) : 0;
}

}  // namespace

std::vector<TimeRole> time_roles(const plan::Step& step) {
    RolesByOrigin known = {{std::string(row_time), TimeRole::EventTime},
                           {std::string(window_start), TimeRole::WindowStart},
                           {std::string(window_end), TimeRole::WindowEnd}};
    add_sources(step, known);
    std::vector<TimeRole> roles;
    roles.reserve(step.shape.row.size());
    for (const std::string& origin : lineage(step)) {
        roles.push_back(role_of(origin, known));
    }
    return roles;
}

int64_t disorder_of(const plan::Step& step) {
    int64_t below = 0;
    for (const plan::Step& input : step.inputs) {
        below = std::max(below, disorder_of(input));
    }
    return std::min(below + own_disorder(step), longest);
}

bool is_disorder_declared(const plan::Step& step) {
    if (const auto* read = std::get_if<plan::ReadTopic>(&step.action)) {
        return step.shape.is_table || read->time.delay != 0;
    }
    // An aggregate's results wait for its slowest partition, and in its cache.
    return !std::holds_alternative<plan::Aggregate>(step.action) &&
           std::ranges::all_of(step.inputs, is_disorder_declared);
}

std::optional<TimeBound> find_time_bound(const std::vector<plan::Expr>& conditions,
                                         const std::vector<TimeRole>& roles, size_t left_width) {
    BoundFinder finder(roles, left_width);
    for (const plan::Expr& condition : conditions) {
        finder.add(condition);
    }
    return finder.result();
}

}  // namespace weir::planning
