/* Computes an aggregate's equal columns once, and repeats them in a projection above it. */
#include "optimizer/rules.h"

/* For each column, the position of the first that is equal to it. */
static gf_status find_originals(gf_rewriter *rewriter, const gf_plan *aggregate, size_t *originals,
                                size_t *distinct_count)
{
    __attribute__((cleanup(gf_memo_free))) gf_memo seen = {0};
    __attribute__((cleanup(gf_memo_free))) gf_memo positions = {0};
    for (size_t i = 0; i < aggregate->expr_count; i++) {
        gf_expr *earlier = NULL;
        GF_TRY(gf_find_equal(rewriter, &seen, aggregate->exprs[i], &earlier));
        originals[i] = earlier ? *(size_t *)gf_memo_get(&positions, (uintptr_t)earlier) : i;
        if (!earlier)
            GF_TRY(gf_memo_put(rewriter->ctx, &positions, (uintptr_t)aggregate->exprs[i], &originals[i]));
    }
    *distinct_count = positions.count;
    return GF_OK;
}

static gf_status split_aggregate(gf_rewriter *rewriter, const gf_plan *aggregate, const size_t *originals,
                                 gf_plan **out)
{
    gf_named_expr *distinct = NULL, *outputs = NULL;
    size_t count = 0, key_count = 0;
    GF_TRY(GF_SCRATCH(rewriter, &distinct, aggregate->expr_count));
    GF_TRY(GF_SCRATCH(rewriter, &outputs, aggregate->expr_count));
    const gf_field *fields = aggregate->schema->fields;
    for (size_t i = 0; i < aggregate->expr_count; i++) {
        outputs[i].name = fields[i].name;
        GF_TRY(gf_column_of(rewriter, &fields[originals[i]], &outputs[i].expr));
        if (originals[i] == i) {
            distinct[count++] = (gf_named_expr){fields[i].name, aggregate->exprs[i]};
            key_count += i < aggregate->key_count;
        }
    }
    GF_AUTO gf_plan *smaller = NULL;
    GF_TRY(gf_plan_aggregate(rewriter->ctx, aggregate->inputs[0], distinct, key_count, count, &smaller));
    GF_TRY(gf_plan_project(rewriter->ctx, smaller, outputs, aggregate->expr_count, out));
    return gf_rewriter_adopt(rewriter, *out);
}

static gf_status share_in_node(gf_rewriter *rewriter, gf_plan *node, gf_plan **out)
{
    *out = node;
    if (node->kind != GF_PLAN_AGGREGATE)
        return GF_OK;
    size_t *originals = NULL;
    size_t distinct_count = 0;
    GF_TRY(GF_SCRATCH(rewriter, &originals, node->expr_count));
    GF_TRY(find_originals(rewriter, node, originals, &distinct_count));
    return distinct_count < node->expr_count ? split_aggregate(rewriter, node, originals, out) : GF_OK;
}

gf_status gf_share_reductions(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out)
{
    return gf_rewrite_upwards(rewriter, share_in_node, plan, out);
}
