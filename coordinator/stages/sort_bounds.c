/* What a grid's statistics spare a sort. */
#include "stages/lower.h"

/* The grid's column that is the sort's first key, or GF_NOT_FOUND. */
static size_t key_column(const gf_flow *flow, const gf_plan *sort)
{
    const gf_expr *key = sort->exprs[0];
    if (!flow->grid || !flow->keeps_source_rows || flow->order->width > 0 || key->kind != GF_EXPR_COLUMN ||
        !gf_grid_is_persisted(flow->grid))
        return GF_NOT_FOUND;
    return gf_plan_trace_column(flow->plan, gf_schema_find(flow->plan->schema, key->name));
}

bool gf_flow_is_sorted(const gf_flow *flow, const gf_plan *sort)
{
    size_t column = key_column(flow, sort);
    if (column == GF_NOT_FOUND || sort->key_count > 1 || sort->orders[0].descending)
        return false;
    const gf_value *before = NULL;
    for (size_t band = 0; band < flow->grid->band_count; band++) {
        const gf_statistics *here = gf_grid_statistics(flow->grid, band, column);
        if (!here->sorted || here->min.is_null || here->max.is_null ||
            (before && gf_value_compare(gf_type_kind(sort->exprs[0]->type), before, &here->min) > 0))
            return false;
        before = &here->max;
    }
    return true;
}

/* The best value that some band, with enough rows for the whole result, is sure to reach in every row. */
static const gf_value *surely_reached(const gf_grid *grid, size_t column, const gf_plan *sort)
{
    int direction = sort->orders[0].descending ? -1 : 1;
    const gf_value *best = NULL;
    for (size_t band = 0; band < grid->band_count; band++) {
        const gf_statistics *here = gf_grid_statistics(grid, band, column);
        const gf_value *worst = direction > 0 ? &here->max : &here->min;
        if (grid->band_rows[band] < sort->limit || here->null_count != 0 || worst->is_null)
            continue;
        if (!best || gf_value_compare(gf_type_kind(sort->exprs[0]->type), worst, best) * direction < 0)
            best = worst;
    }
    return best;
}

gf_status gf_flow_drop_beaten_bands(gf_ctx *ctx, gf_flow *flow, const gf_plan *sort)
{
    size_t column = key_column(flow, sort);
    const gf_value *reached = column == GF_NOT_FOUND ? NULL : surely_reached(flow->grid, column, sort);
    if (!reached)
        return GF_OK;
    const gf_field *field = &flow->grid->schema->fields[column];
    GF_AUTO gf_expr *key = NULL;
    GF_AUTO gf_expr *bound = NULL;
    GF_AUTO gf_expr *reaches = NULL;
    GF_AUTO gf_expr *is_null = NULL;
    GF_AUTO gf_expr *either = NULL;
    GF_AUTO gf_expr *may_win = NULL;
    GF_TRY(gf_expr_column(ctx, field->name, field->type, &key));
    GF_TRY(gf_expr_literal(ctx, field->type, *reached, false, &bound));
    GF_TRY(gf_expr_call(ctx, sort->orders[0].descending ? "greater_equal" : "less_equal",
                        (gf_expr *[]){key, bound}, 2, &reaches));
    GF_TRY(gf_expr_call(ctx, "is_null", &key, 1, &is_null));
    GF_TRY(gf_expr_call(ctx, "or", (gf_expr *[]){reaches, is_null}, 2, &either));
    GF_TRY(gf_expr_bind(ctx, sort->orders[0].nulls_first ? either : reaches, flow->grid->schema, &may_win));
    gf_grid *rest = NULL;
    GF_TRY(gf_grid_prune(ctx, flow->grid, may_win, &rest));
    gf_replace(&flow->grid, rest);
    flow->rows = (double)gf_grid_rows(rest);
    return GF_OK;
}
