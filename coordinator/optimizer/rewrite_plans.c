#include "optimizer/rewriter.h"

static void release_rewriter(gf_rewriter *rewriter)
{
    gf_memo_free(&rewriter->rewritten);
    gf_plan_uses_free(&rewriter->uses);
    gf_unref(rewriter->arena);
}

gf_status gf_rule_apply(gf_ctx *ctx, gf_rule rule, const gf_plan *plan, gf_plan **out)
{
    __attribute__((cleanup(release_rewriter))) gf_rewriter rewriter = {.ctx = ctx};
    GF_TRY(gf_arena_new(ctx, &rewriter.arena));
    gf_plan *result = NULL;
    GF_TRY(rule(&rewriter, (gf_plan *)plan, &result));
    *out = gf_ref(result);
    return GF_OK;
}

gf_status gf_rewriter_adopt(gf_rewriter *rewriter, const void *owned)
{
    gf_status status = gf_arena_keep(rewriter->ctx, rewriter->arena, owned);
    gf_unref(owned);
    return status;
}

gf_status gf_node_with(gf_rewriter *rewriter, gf_plan *node, gf_plan *const *inputs, gf_expr *const *exprs,
                       gf_plan **out)
{
    bool same = true;
    for (size_t i = 0; i < node->input_count; i++)
        same &= inputs[i] == node->inputs[i];
    for (size_t i = 0; exprs && i < node->expr_count; i++)
        same &= exprs[i] == node->exprs[i];
    if (same) {
        *out = node;
        return GF_OK;
    }
    GF_TRY(gf_ctx_check(rewriter->ctx));
    GF_TRY(gf_plan_rebuild(rewriter->ctx, node, inputs, exprs, out));
    return gf_rewriter_adopt(rewriter, *out);
}

static bool recall(const gf_rewriter *rewriter, const gf_plan *node, gf_plan **out)
{
    *out = gf_memo_get(&rewriter->rewritten, (uintptr_t)node);
    return *out != NULL;
}

static gf_status remember(gf_rewriter *rewriter, const gf_plan *node, gf_plan *result)
{
    return gf_memo_put(rewriter->ctx, &rewriter->rewritten, (uintptr_t)node, result);
}

gf_status gf_rewrite_once(gf_rewriter *rewriter, gf_rule rule, gf_plan *node, gf_plan **out)
{
    if (recall(rewriter, node, out))
        return GF_OK;
    GF_TRY(rule(rewriter, node, out));
    return remember(rewriter, node, *out);
}

gf_status gf_rewrite_upwards(gf_rewriter *rewriter, gf_rule step, gf_plan *plan, gf_plan **out)
{
    if (recall(rewriter, plan, out))
        return GF_OK;
    gf_plan *inputs[2] = {0};
    for (size_t i = 0; i < plan->input_count; i++)
        GF_TRY(gf_rewrite_upwards(rewriter, step, plan->inputs[i], &inputs[i]));
    gf_plan *node = NULL;
    GF_TRY(gf_node_with(rewriter, plan, inputs, NULL, &node));
    GF_TRY(step(rewriter, node, out));
    return remember(rewriter, plan, *out);
}

bool gf_is_elementwise_projection(const gf_plan *node)
{
    return node->kind == GF_PLAN_PROJECT && !gf_plan_needs_whole_columns(node);
}
