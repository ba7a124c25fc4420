#include "plan/uses.h"

static bool is_costly(const gf_plan *node)
{
    return gf_plan_needs_whole_columns(node) || node->kind == GF_PLAN_JOIN ||
           node->kind == GF_PLAN_AGGREGATE || node->kind == GF_PLAN_SORT;
}

gf_status gf_plan_uses_count(gf_ctx *ctx, gf_plan_uses *uses, const gf_plan *plan)
{
    size_t *known = gf_memo_get(&uses->counts, (uintptr_t)plan);
    if (known) {
        ++*known;
        uses->has_shared_nodes = true;
        return GF_OK;
    }
    if (is_costly(plan)) {
        GF_AUTO size_t *count = NULL;
        GF_TRY(GF_ARRAY(ctx, &count, 1));
        *count = 1;
        GF_TRY(gf_memo_put(ctx, &uses->counts, (uintptr_t)plan, count));
        gf_ref(count);
    }
    for (size_t i = 0; i < plan->input_count; i++)
        GF_TRY(gf_plan_uses_count(ctx, uses, plan->inputs[i]));
    return GF_OK;
}

size_t gf_plan_uses_of(const gf_plan_uses *uses, const gf_plan *node)
{
    const size_t *count = gf_memo_get(&uses->counts, (uintptr_t)node);
    return count ? *count : 1;
}

void gf_plan_uses_free(gf_plan_uses *uses)
{
    gf_memo_free_values(&uses->counts);
}
