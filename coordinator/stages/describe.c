#include "stages/describe.h"

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static gf_status describe_source(gf_ctx *ctx, const gf_flow *flow, const gf_plan *leaf, gf_text *text)
{
    if (flow->shuffle)
        return gf_text_printf(ctx, text, "read %s", flow->join_shuffle ? "two exchanges" : "exchange");
    if (flow->chosen_rows)
        GF_TRY(gf_text_printf(ctx, text, "chosen rows of "));
    if (!flow->grid)
        return gf_plan_format_node(ctx, leaf, text);
    const gf_grid *grid = flow->grid;
    return gf_text_printf(ctx, text, "%s %zu band%s x %zu column group%s",
                          flow->sample_stride > 1 ? "sample" : "read", grid->band_count,
                          plural(grid->band_count), grid->group_count, plural(grid->group_count));
}

static gf_status describe_steps(gf_ctx *ctx, const gf_flow *flow, const gf_plan *node, const char *separator,
                                gf_text *text)
{
    if (node->input_count == 0)
        return describe_source(ctx, flow, node, text);
    GF_TRY(describe_steps(ctx, flow, node->inputs[0], separator, text));
    GF_TRY(gf_text_printf(ctx, text, "%s", separator));
    GF_TRY(gf_plan_format_node(ctx, node, text));
    bool merges = flow->merges_shuffle && node->inputs[0]->input_count == 0;
    if (node->kind == GF_PLAN_JOIN)
        return gf_text_printf(ctx, text, " (%s)", merges ? "by partition" : "right side broadcast");
    return merges ? gf_text_printf(ctx, text, " (merging)") : GF_OK;
}

static gf_status describe_exchange(gf_ctx *ctx, const gf_plan *root, const Gf__Stage *stage,
                                   const char *separator, gf_text *text)
{
    if (stage->sink == GF__SINK__PRE_AGGREGATE) {
        GF_TRY(gf_plan_format_node(ctx, root, text));
        GF_TRY(gf_text_printf(ctx, text, " (partial)%s", separator));
    }
    GF_TRY(gf_text_printf(ctx, text, "exchange: %s shuffle into %u partition%s",
                          stage->sink == GF__SINK__RANGE_PARTITION ? "range" : "hash", stage->partitions,
                          plural(stage->partitions)));
    for (size_t k = 0; k < root->key_count; k++) {
        GF_TRY(gf_text_printf(ctx, text, "%s", k == 0 ? " by " : ", "));
        GF_TRY(gf_expr_format(ctx, root->exprs[k], text));
    }
    return GF_OK;
}

gf_status gf_describe_stage(gf_ctx *ctx, const gf_flow *flow, const Gf__Stage *stage, const char *separator,
                            gf_text *text)
{
    bool exchanges = stage->partitions > 0;
    GF_TRY(describe_steps(ctx, flow, exchanges ? flow->plan->inputs[0] : flow->plan, separator, text));
    GF_TRY(gf_text_printf(ctx, text, "%s", separator));
    if (exchanges)
        return describe_exchange(ctx, flow->plan, stage, separator, text);
    return gf_text_printf(ctx, text, "%s",
                          stage->sink == GF__SINK__ENCODE_PARQUET ? "encode Parquet row groups"
                                                                  : "store blocks");
}
