/* Computes what does not depend on any row, and simplifies conditions. */
#include "functions/evaluator.h"
#include "optimizer/rules.h"

static bool is_boolean(const gf_expr *expr, bool value)
{
    return expr->kind == GF_EXPR_LITERAL && !expr->value.is_null && (expr->value.u != 0) == value;
}

/* A call that fails stays, to fail at run time if it is ever reached: it may be in a CASE branch that no
 * row takes, or the input may have no rows. */
static gf_status evaluate(gf_rewriter *rewriter, gf_expr *call, gf_expr **out)
{
    gf_expr *literal = NULL;
    gf_status status = gf_expr_fold(rewriter->ctx, call, &literal);
    if (status != GF_OK)
        return status == GF_NO_MEMORY || status == GF_CANCELLED ? status : GF_OK;
    *out = literal;
    return gf_rewriter_adopt(rewriter, literal);
}

/* `decisive` is the value of which one settles the result: true for OR, false for AND. */
static gf_status simplify_junction(gf_rewriter *rewriter, gf_expr *call, bool decisive, gf_expr **out)
{
    gf_expr **kept = NULL;
    size_t count = 0;
    GF_TRY(GF_SCRATCH(rewriter, &kept, call->arg_count));
    for (size_t i = 0; i < call->arg_count; i++) {
        if (is_boolean(call->args[i], decisive)) {
            *out = call->args[i];
            return GF_OK;
        }
        if (!is_boolean(call->args[i], !decisive))
            kept[count++] = call->args[i];
    }
    if (count == 1)
        *out = kept[0];
    else if (count < call->arg_count)
        return gf_condition_of(rewriter, call->function->role, kept, count, out);
    return GF_OK;
}

/* These hold for NaN too, because the engine's order is total. */
static gf_role opposite_of(gf_role role)
{
    static const gf_role pairs[][2] = {{GF_ROLE_EQUAL, GF_ROLE_NOT_EQUAL},
                                       {GF_ROLE_LESS, GF_ROLE_GREATER_EQUAL},
                                       {GF_ROLE_GREATER, GF_ROLE_LESS_EQUAL},
                                       {GF_ROLE_IS_NULL, GF_ROLE_IS_NOT_NULL}};
    for (size_t i = 0; i < GF_COUNT(pairs); i++)
        if (role == pairs[i][0] || role == pairs[i][1])
            return pairs[i][role == pairs[i][0]];
    return GF_ROLE_NONE;
}

static gf_status simplify_negation(gf_rewriter *rewriter, const gf_expr *negated, gf_expr **out)
{
    gf_role opposite = opposite_of(gf_role_of(negated));
    if (opposite != GF_ROLE_NONE)
        return gf_condition_of(rewriter, opposite, negated->args, negated->arg_count, out);
    if (gf_role_of(negated) == GF_ROLE_NOT)
        *out = negated->args[0];
    return GF_OK;
}

static gf_status fold_expr(gf_rewriter *rewriter, void *state, gf_expr *expr, gf_expr **out)
{
    (void)state;
    *out = expr;
    if (expr->kind != GF_EXPR_CALL || expr->function->shape != GF_ELEMENTWISE)
        return GF_OK;
    if (expr->depth <= 2 && !expr->has_columns && !expr->has_reductions)
        return evaluate(rewriter, expr, out);
    for (size_t i = 0; i < expr->arg_count && !(expr->function->flags & GF_SEES_NULLS); i++)
        if (expr->args[i]->kind == GF_EXPR_LITERAL && expr->args[i]->value.is_null)
            return gf_literal_of(rewriter, expr->type, (gf_value){.is_null = true}, out);

    gf_role role = expr->function->role;
    if (role == GF_ROLE_AND || role == GF_ROLE_OR)
        return simplify_junction(rewriter, expr, role == GF_ROLE_OR, out);
    return role == GF_ROLE_NOT ? simplify_negation(rewriter, expr->args[0], out) : GF_OK;
}

static gf_status fold_node(gf_rewriter *rewriter, gf_plan *node, gf_plan **out)
{
    gf_expr **exprs = NULL;
    GF_TRY(gf_rewrite_exprs(rewriter, fold_expr, NULL, node->exprs, node->expr_count, &exprs));
    if (node->kind == GF_PLAN_FILTER && is_boolean(exprs[0], true)) {
        *out = node->inputs[0];
        return GF_OK;
    }
    return gf_node_with(rewriter, node, node->inputs, exprs, out);
}

gf_status gf_fold_constants(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out)
{
    return gf_rewrite_upwards(rewriter, fold_node, plan, out);
}
