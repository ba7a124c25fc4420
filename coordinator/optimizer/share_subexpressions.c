/* Makes a node's equal subexpressions one object, which the evaluator computes once a batch. */
#include "optimizer/rules.h"

/* Literals are left apart: they cost nothing, and equal ones may differ in being untyped. */
static gf_status share_expr(gf_rewriter *rewriter, void *seen, gf_expr *expr, gf_expr **out)
{
    gf_expr *earlier = NULL;
    if (expr->kind != GF_EXPR_LITERAL)
        GF_TRY(gf_find_equal(rewriter, seen, expr, &earlier));
    *out = earlier ? earlier : expr;
    return GF_OK;
}

static gf_status share_in_node(gf_rewriter *rewriter, gf_plan *node, gf_plan **out)
{
    *out = node;
    if (node->input_count == 0) /* a source's predicate is never evaluated */
        return GF_OK;
    __attribute__((cleanup(gf_memo_free))) gf_memo seen = {0};
    gf_expr **exprs = NULL;
    GF_TRY(gf_rewrite_exprs(rewriter, share_expr, &seen, node->exprs, node->expr_count, &exprs));
    return gf_node_with(rewriter, node, node->inputs, exprs, out);
}

gf_status gf_share_subexpressions(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out)
{
    return gf_rewrite_upwards(rewriter, share_in_node, plan, out);
}
