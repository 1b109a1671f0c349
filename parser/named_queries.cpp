#include "parser/named_queries.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "core/text.h"

namespace weir::grammar {
namespace {

// A named query is planned and run once for each use, so each level of them can double the plan.
constexpr size_t max_relations = 256;
constexpr size_t max_repeated_text = size_t{2} << 20U;

class Expander {
public:
    Expander(std::span<const NamedQuery> with, Span span) : with_(with), span_(span) {}

    void expand(ast::Query& query, bool is_nested) {
        expand(query.from, is_nested);
        for (ast::Join& join : query.joins) {
            expand(join.right, is_nested);
        }
    }

private:
    void expand(ast::Relation& relation, bool is_nested) {
        const bool is_named = relation.kind == ast::Relation::Kind::Named;
        const auto named = std::ranges::find_if(with_, [&](const NamedQuery& each) {
            return is_named && each.name.text == relation.name.text;
        });
        if (named == with_.end()) {
            count(is_nested || !is_named ? 1 : 0, relation.columns.size());
            expand_parts(relation);
            return;
        }
        relation.kind = ast::Relation::Kind::Subquery;
        relation.queries = {named->query};
        relation.columns = named->columns;
        // Its names are settled, so it is walked only to be counted.
        const auto with = std::exchange(with_, {});
        expand(relation, true);
        with_ = with;
    }

    void expand_parts(ast::Relation& relation) {
        for (ast::QueryPtr& query : relation.queries) {
            ast::Query copy = *query;
            count(0, relation.name.text.empty() ? 0 : copy.span.length);
            expand(copy, true);
            if (!with_.empty()) {
                query = std::make_shared<const ast::Query>(std::move(copy));
            }
        }
        if (relation.input) {
            ast::Relation copy = *relation.input;
            expand(copy, true);
            relation.input = std::make_shared<const ast::Relation>(std::move(copy));
        }
    }

    void count(size_t relations, size_t text) {
        relations_ += relations;
        text_ += text;
        if (relations_ > max_relations || text_ > max_repeated_text) {
            throw SqlError(span_, concat("this query is too large. With each use of a WITH query "
                                         "written out, it can have ",
                                         max_relations, " subqueries and sources, and ",
                                         max_repeated_text >> 20U,
                                         " MB of text. Make a stream or a table of a part."));
        }
    }

    std::span<const NamedQuery> with_;
    Span span_;
    size_t relations_ = 0;
    size_t text_ = 0;
};

}  // namespace

void expand_names(std::vector<NamedQuery> with, ast::Query& query) {
    if (with.size() > max_relations) {
        throw SqlError(with[max_relations].name.span,
                       concat("WITH can have at most ", max_relations, " queries."));
    }
    for (size_t i = 1; i < with.size(); ++i) {
        ast::Query copy = *with[i].query;
        Expander(std::span(with).first(i), with[i].name.span).expand(copy, true);
        with[i].query = std::make_shared<const ast::Query>(std::move(copy));
    }
    Expander(with, query.from.span).expand(query, false);
}

}  // namespace weir::grammar
