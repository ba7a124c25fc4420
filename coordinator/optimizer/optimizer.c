#include "optimizer/optimizer.h"

#include "optimizer/rules.h"

static const struct {
    gf_rule rule;
    bool only_after_change; /* it tidies up after the rule before it */
} passes[] = {
    {gf_fold_constants},
    {gf_push_predicates},
    {gf_fold_constants, .only_after_change = true},
    {gf_push_limits},
    {gf_share_reductions},
    {gf_push_projections},
    {gf_merge_projections},
    {gf_fold_constants, .only_after_change = true},
    {gf_share_subexpressions},
};

gf_status gf_optimize(gf_ctx *ctx, const gf_plan *plan, gf_plan **out)
{
    GF_AUTO gf_plan *current = gf_ref(plan);
    bool changed = false;
    for (size_t i = 0; i < GF_COUNT(passes); i++) {
        if (passes[i].only_after_change && !changed)
            continue;
        gf_plan *next = NULL;
        gf_status status = gf_rule_apply(ctx, passes[i].rule, current, &next);
        /* A constructor may refuse what a rule builds, say for being one node too deep. The query is
         * still valid, so it goes on without that rule. */
        if (status == GF_NO_MEMORY || status == GF_CANCELLED)
            return status;
        changed = next && next != current;
        if (next)
            gf_replace(&current, next);
    }
    *out = GF_MOVE(current);
    return GF_OK;
}
