#pragma once

#include "planner/expression_binder.h"

// The type rules of SQL's operators, over operands that are bound already. All throw SqlError.
namespace weir {

/// A bound expression, and what the user wrote for it.
struct Operand {
    plan::Expr expr;
    const ast::Expr* source = nullptr;

    Span span() const { return source->span; }
    /// "PRICE (DOUBLE)", for messages.
    std::string describe() const;
};

/// Any operator with two operands. `span` covers all of it.
plan::Expr bind_binary(ast::BinaryOp op, Operand left, Operand right, Span span,
                       const Settings& settings);
plan::Expr bind_unary(ast::UnaryOp op, Operand operand);
plan::Expr bind_in(Operand operand, std::vector<Operand> items);
plan::Expr bind_like(Operand text, Operand pattern, const std::optional<std::string>& escape);
plan::Expr bind_subscript(Operand base, const Operand& index);
plan::Expr bind_field(Operand base, const ast::Name& field);

/// `kind` is And or Or.
plan::Expr make_logical(plan::Expr::Kind kind, plan::Expr left, plan::Expr right);
plan::Expr make_not(plan::Expr condition);

/// The operand, if it has that type or is NULL. `taker` names what needs it.
plan::Expr require_type(Operand operand, TypeId type, std::string_view taker);

}  // namespace weir
