/* Merges a projection with the one below it, and drops one that changes nothing. */
#include "optimizer/rules.h"

static bool is_identity(const gf_plan *projection)
{
    const gf_schema *input = projection->inputs[0]->schema;
    if (projection->expr_count != input->width)
        return false;
    for (size_t i = 0; i < input->width; i++) {
        const gf_expr *expr = projection->exprs[i];
        if (expr->kind != GF_EXPR_COLUMN || strcmp(expr->name, input->fields[i].name) != 0 ||
            strcmp(expr->name, projection->schema->fields[i].name) != 0)
            return false;
    }
    return true;
}

/* `*out` is `outer` if a computed column is read twice, or if an expression would grow too deep. */
static gf_status merge(gf_rewriter *rewriter, gf_plan *outer, const gf_plan *inner, gf_plan **out)
{
    *out = outer;
    size_t *reads = NULL;
    GF_TRY(GF_SCRATCH(rewriter, &reads, inner->expr_count));
    GF_TRY(gf_count_reads(rewriter, inner->schema, outer->exprs, outer->expr_count, reads));
    for (size_t i = 0; i < inner->expr_count; i++)
        if (reads[i] > 1 && inner->exprs[i]->kind == GF_EXPR_CALL)
            return GF_OK;

    gf_expr **inlined = NULL;
    GF_TRY(
        gf_inline_columns(rewriter, inner->schema, inner->exprs, outer->exprs, outer->expr_count, &inlined));
    for (size_t i = 0; i < outer->expr_count; i++)
        if (!inlined[i])
            return GF_OK;
    return gf_node_with(rewriter, outer, inner->inputs, inlined, out);
}

static gf_status simplify_node(gf_rewriter *rewriter, gf_plan *node, gf_plan **out)
{
    *out = node;
    if (!gf_is_elementwise_projection(node))
        return GF_OK;
    /* Merging into a whole-column projection would move parallel work to the worker that gathers. */
    if (!is_identity(node) && gf_is_elementwise_projection(node->inputs[0]))
        GF_TRY(merge(rewriter, node, node->inputs[0], &node));
    *out = is_identity(node) ? node->inputs[0] : node;
    return GF_OK;
}

gf_status gf_merge_projections(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out)
{
    return gf_rewrite_upwards(rewriter, simplify_node, plan, out);
}
