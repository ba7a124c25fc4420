#include "stages/flow.h"

#include <stdio.h>

static void destroy_flow(void *object)
{
    gf_flow *flow = object;
    gf_unref(flow->plan);
    gf_unref(flow->listing);
    gf_unref(flow->chosen_rows);
    gf_unref(flow->grid);
    gf_unref(flow->shuffle);
    gf_unref(flow->join_shuffle);
    gf_unref_all(flow->broadcasts, flow->broadcast_count);
    gf_unref(flow->partition_keys);
    gf_unref(flow->order);
}

gf_status gf_flow_new(gf_ctx *ctx, const gf_plan *leaf, gf_flow **out)
{
    GF_AUTO gf_flow *flow = NULL;
    GF_TRY(GF_NEW(ctx, &flow, destroy_flow));
    *flow = (gf_flow){gf_ref(leaf), .rows = 1, .keeps_source_rows = true};
    GF_TRY(gf_schema_new(ctx, &flow->order));
    *out = GF_MOVE(flow);
    return GF_OK;
}

static gf_status flow_of_stored(gf_ctx *ctx, const gf_schema *schema, uint64_t rows, gf_flow **out)
{
    GF_AUTO gf_plan *leaf = NULL;
    GF_TRY(gf_plan_source(ctx, GF_PLAN_FRAME, NULL, schema, NULL, &leaf));
    GF_TRY(gf_flow_new(ctx, leaf, out));
    (*out)->rows = (double)rows;
    return GF_OK;
}

gf_status gf_flow_from_grid(gf_ctx *ctx, const gf_grid *grid, gf_flow **out)
{
    GF_TRY(flow_of_stored(ctx, grid->schema, gf_grid_rows(grid), out));
    (*out)->grid = gf_ref(grid);
    (*out)->partition_keys = gf_ref(grid->partition_keys);
    return GF_OK;
}

gf_status gf_flow_from_shuffle(gf_ctx *ctx, const gf_shuffle *shuffle, const gf_schema *schema, gf_flow **out)
{
    GF_TRY(flow_of_stored(ctx, schema, shuffle->total_rows, out));
    (*out)->shuffle = gf_ref(shuffle);
    return GF_OK;
}

gf_status gf_flow_copy(gf_ctx *ctx, const gf_flow *flow, gf_flow **out)
{
    GF_AUTO gf_flow *copy = NULL;
    GF_TRY(GF_NEW(ctx, &copy, destroy_flow));
    *copy = *flow;
    const void *shared[] = {flow->plan,    flow->listing,      flow->chosen_rows,   flow->grid,
                            flow->shuffle, flow->join_shuffle, flow->partition_keys};
    for (size_t i = 0; i < GF_COUNT(shared); i++)
        gf_ref(shared[i]);
    /* These two grow in place. */
    copy->broadcasts = NULL;
    copy->order = NULL;
    GF_TRY(GF_ARRAY(ctx, &copy->broadcasts, flow->broadcast_count));
    for (size_t i = 0; i < flow->broadcast_count; i++)
        copy->broadcasts[i] = gf_ref(flow->broadcasts[i]);
    GF_TRY(gf_schema_new(ctx, &copy->order));
    for (size_t i = 0; i < flow->order->width; i++)
        GF_TRY(gf_schema_add(ctx, copy->order, flow->order->fields[i].name, flow->order->fields[i].type));
    *out = GF_MOVE(copy);
    return GF_OK;
}

static const char *name_after(const gf_plan *projection, const char *name)
{
    for (size_t i = 0; i < projection->expr_count; i++)
        if (projection->exprs[i]->kind == GF_EXPR_COLUMN && strcmp(projection->exprs[i]->name, name) == 0)
            return projection->schema->fields[i].name;
    return NULL;
}

/* Partitioning survives the flow's last projection only if all its keys do. */
static gf_status follow_partition_keys(gf_ctx *ctx, gf_flow *flow)
{
    GF_AUTO gf_schema *before = GF_MOVE(flow->partition_keys);
    GF_AUTO gf_schema *after = NULL;
    if (!before)
        return GF_OK;
    GF_TRY(gf_schema_new(ctx, &after));
    for (size_t k = 0; k < before->width; k++) {
        const char *name = name_after(flow->plan, before->fields[k].name);
        if (!name)
            return GF_OK;
        GF_TRY(gf_schema_add(ctx, after, name, before->fields[k].type));
    }
    flow->partition_keys = GF_MOVE(after);
    return GF_OK;
}

static gf_status add_projection(gf_ctx *ctx, gf_flow *flow, const gf_column_list *list)
{
    gf_plan *projection = NULL;
    GF_TRY(gf_plan_project(ctx, flow->plan, list->columns, list->count, &projection));
    gf_replace(&flow->plan, projection);
    return follow_partition_keys(ctx, flow);
}

gf_status gf_flow_project(gf_ctx *ctx, gf_flow *flow, const gf_named_expr *columns, size_t count)
{
    GF_AUTO gf_column_list *list = NULL;
    GF_TRY(gf_column_list_new(ctx, &list));
    for (size_t i = 0; i < count; i++)
        GF_TRY(gf_column_list_add(ctx, list, columns[i].name, columns[i].expr));
    GF_TRY(gf_column_list_add_fields(ctx, list, flow->order->fields, flow->order->width));
    return add_projection(ctx, flow, list);
}

static bool has_exactly(const gf_flow *flow, const gf_schema *schema)
{
    const gf_schema *has = flow->plan->schema;
    if (has->width != schema->width + flow->order->width)
        return false;
    for (size_t i = 0; has != schema && i < schema->width; i++)
        if (strcmp(has->fields[i].name, schema->fields[i].name) != 0)
            return false;
    return true;
}

gf_status gf_flow_keep(gf_ctx *ctx, gf_flow *flow, const gf_schema *schema)
{
    if (has_exactly(flow, schema))
        return GF_OK;
    GF_AUTO gf_column_list *list = NULL;
    GF_TRY(gf_column_list_new(ctx, &list));
    GF_TRY(gf_column_list_add_fields(ctx, list, schema->fields, schema->width));
    return gf_flow_project(ctx, flow, list->columns, list->count);
}

void gf_flow_advance(gf_flow *flow, gf_plan **step, double rows)
{
    gf_replace(&flow->plan, GF_MOVE(*step));
    flow->rows = rows;
    flow->keeps_source_rows = false;
}

gf_status gf_flow_name_order_column(gf_ctx *ctx, gf_job *job, gf_flow *flow, const char **out)
{
    char name[32];
    do
        (void)snprintf(name, sizeof name, "#order%zu", ++job->hidden_column_count);
    while (gf_schema_find(flow->plan->schema, name) != GF_NOT_FOUND);
    GF_TRY(gf_schema_add(ctx, flow->order, name, GF_TYPE(INT64)));
    *out = flow->order->fields[flow->order->width - 1].name;
    return GF_OK;
}

gf_status gf_flow_record_order(gf_ctx *ctx, gf_job *job, gf_flow *flow)
{
    if (flow->order->width > 0)
        return GF_OK;
    GF_AUTO gf_column_list *list = NULL;
    GF_AUTO gf_expr *ordinal = NULL;
    const char *name = NULL;
    GF_TRY(gf_column_list_new(ctx, &list));
    GF_TRY(gf_column_list_add_fields(ctx, list, flow->plan->schema->fields, flow->plan->schema->width));
    GF_TRY(gf_expr_ordinal(ctx, &ordinal));
    GF_TRY(gf_flow_name_order_column(ctx, job, flow, &name));
    GF_TRY(gf_column_list_add(ctx, list, name, ordinal));
    return add_projection(ctx, flow, list);
}

uint64_t gf_job_small_rows(const gf_job *job)
{
    enum { SMALL_ROWS = 1 << 15 };
    return job->coordinator->options.block_rows ? job->coordinator->options.block_rows : SMALL_ROWS;
}
