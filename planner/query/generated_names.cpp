#include "planner/query/generated_names.h"

#include <algorithm>
#include <charconv>

#include "core/text.h"

namespace weir::planning {

std::string GeneratedNames::for_expression(const ast::Expr& expr) {
    if (const auto* dereference = expr.as<ast::Dereference>()) {
        return like(dereference->field.text);
    }
    return numbered("KSQL_COL", next_column_);
}

std::string GeneratedNames::like(const std::string& name) {
    if (claim(name)) {
        return name;
    }
    std::string base = name;
    int64_t number = 1;
    if (const size_t mark = name.rfind('_'); mark != std::string::npos) {
        const char* end = name.data() + name.size();
        uint32_t suffix = 0;
        const auto parsed = std::from_chars(name.data() + mark + 1, end, suffix);
        if (parsed.ec == std::errc{} && parsed.ptr == end) {
            base.resize(mark);
            number = suffix;
        }
    }
    return numbered(base, number);
}

std::string GeneratedNames::numbered(const std::string& base, int64_t& number) {
    while (true) {
        std::string name = concat(base, '_', number++);
        if (claim(name)) {
            return name;
        }
    }
}

bool GeneratedNames::claim(const std::string& name) {
    return std::ranges::find(columns_, name, &RelationColumn::name) == columns_.end() &&
           given_.insert(name).second;
}

}  // namespace weir::planning
