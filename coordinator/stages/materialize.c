#include "stages/materialize.h"

#include "optimizer/optimizer.h"
#include "stages/tasks.h"

gf_status gf_select_columns(gf_ctx *ctx, const gf_grid *grid, const gf_schema *schema, gf_grid **out)
{
    GF_AUTO gf_column_origin *origins = NULL;
    GF_TRY(GF_ARRAY(ctx, &origins, schema->width));
    for (size_t c = 0; c < schema->width; c++) {
        origins[c].grid = grid;
        GF_TRY(gf_schema_require(ctx, grid->schema, schema->fields[c].name, &origins[c].column));
    }
    GF_TRY(gf_grid_compose(ctx, grid, schema, origins, out));
    const gf_schema *keys = grid->partition_keys;
    for (size_t k = 0; keys && k < keys->width; k++)
        if (gf_schema_find(schema, keys->fields[k].name) == GF_NOT_FOUND)
            return GF_OK;
    (*out)->partition_keys = gf_ref(keys);
    return GF_OK;
}

/* A flow over the same grid that gives only the listed columns, and reads only what they need. */
static gf_status narrow_flow(gf_ctx *ctx, const gf_flow *flow, const gf_column_list *columns, gf_flow **out)
{
    GF_AUTO gf_plan *wanted = NULL;
    GF_AUTO gf_plan *pruned = NULL;
    GF_AUTO gf_grid *needed = NULL;
    GF_TRY(gf_plan_project(ctx, flow->plan, columns->columns, columns->count, &wanted));
    GF_TRY(gf_optimize(ctx, wanted, &pruned));
    GF_TRY(gf_select_columns(ctx, flow->grid, gf_plan_leaf(pruned)->schema, &needed));
    GF_TRY(gf_flow_from_grid(ctx, needed, out));
    gf_replace(&(*out)->plan, GF_MOVE(pruned));
    gf_clear(&(*out)->partition_keys);
    return GF_OK;
}

static gf_status compute_group(gf_ctx *ctx, gf_job *job, const gf_flow *flow, const gf_column_list *columns,
                               gf_store_options options, gf_grid **out)
{
    const gf_grid *source = flow->grid;
    GF_AUTO gf_flow *computing = NULL;
    GF_AUTO gf_node *homes = NULL;
    GF_AUTO gf_grid *computed = NULL;
    GF_TRY(narrow_flow(ctx, flow, columns, &computing));
    GF_TRY(GF_ZEROED(ctx, &homes, source->band_count + 1));
    for (size_t b = 0; b < source->band_count; b++)
        homes[b] = gf_grid_band_owner(source, b);
    computing->single_task = options.gathers;
    options.block_per_task = true;
    options.homes = homes;
    GF_TRY(gf_execute_store(ctx, job, computing, &options, options.gathers ? &computed : out));
    return options.gathers ? gf_grid_recut(ctx, computed, source, out) : GF_OK;
}

/* For a flow of projections over a grid: the old blocks, and one new group for what is computed. */
static gf_status extend_grid(gf_ctx *ctx, gf_job *job, const gf_flow *flow, gf_store_options options,
                             gf_grid **out)
{
    const gf_schema *schema = flow->plan->schema;
    GF_AUTO gf_column_origin *origins = NULL;
    GF_AUTO gf_column_list *computed = NULL;
    GF_AUTO gf_grid *group = NULL;
    GF_TRY(GF_ARRAY(ctx, &origins, schema->width));
    GF_TRY(gf_column_list_new(ctx, &computed));
    for (size_t c = 0; c < schema->width; c++) {
        origins[c] = (gf_column_origin){flow->grid, gf_plan_trace_column(flow->plan, c)};
        if (origins[c].column != GF_NOT_FOUND)
            continue;
        origins[c] = (gf_column_origin){NULL, computed->count};
        GF_TRY(gf_column_list_add_fields(ctx, computed, &schema->fields[c], 1));
    }
    if (computed->count > 0)
        GF_TRY(compute_group(ctx, job, flow, computed, options, &group));
    for (size_t c = 0; c < schema->width; c++)
        origins[c].grid = origins[c].grid ? origins[c].grid : group;
    GF_TRY(gf_grid_compose(ctx, flow->grid, schema, origins, out));
    (*out)->partition_keys = gf_ref(flow->partition_keys);
    return GF_OK;
}

gf_status gf_materialize(gf_ctx *ctx, gf_job *job, gf_flow *flow, Gf__Sink sink, gf_grid **out)
{
    gf_store_options options = {.sink = sink};
    bool can_share = flow->grid && flow->keeps_source_rows &&
                     (sink == GF__SINK__COLLECT || gf_grid_is_persisted(flow->grid));
    return can_share ? extend_grid(ctx, job, flow, options, out)
                     : gf_execute_store(ctx, job, flow, &options, out);
}

gf_status gf_flow_pause(gf_ctx *ctx, gf_job *job, gf_flow **flow)
{
    GF_AUTO gf_grid *grid = NULL;
    gf_flow *resumed = NULL;
    GF_TRY(gf_materialize(ctx, job, *flow, GF__SINK__COLLECT, &grid));
    GF_TRY(gf_flow_from_grid(ctx, grid, &resumed));
    gf_replace(&resumed->order, GF_MOVE((*flow)->order));
    gf_replace(flow, resumed);
    return GF_OK;
}

gf_status gf_fetch_flow(gf_ctx *ctx, gf_job *job, gf_flow **flow, gf_block **out)
{
    GF_AUTO gf_grid *grid = NULL;
    if (!gf_flow_is_one_task(job, *flow))
        GF_TRY(gf_flow_pause(ctx, job, flow));
    (*flow)->single_task = true;
    GF_TRY(gf_execute_store(ctx, job, *flow, &(gf_store_options){GF__SINK__COLLECT, .block_per_task = true},
                            &grid));
    if (grid->band_count > 0 && !job->explanation)
        return gf_coordinator_fetch(ctx, job->coordinator, grid, 0, out);
    GF_AUTO gf_block_builder *empty = NULL;
    GF_TRY(gf_block_builder_new(ctx, grid->schema, &empty));
    return gf_block_builder_finish(ctx, empty, out);
}

gf_status gf_gather_columns(gf_ctx *ctx, gf_job *job, const gf_grid *input, const gf_plan *projection,
                            gf_grid **out)
{
    GF_AUTO gf_flow *flow = NULL;
    gf_plan *step = NULL;
    GF_TRY(gf_flow_from_grid(ctx, input, &flow));
    GF_TRY(gf_plan_rebuild(ctx, projection, &flow->plan, NULL, &step));
    gf_replace(&flow->plan, step);
    gf_clear(&flow->partition_keys);
    return extend_grid(ctx, job, flow, (gf_store_options){.sink = GF__SINK__COLLECT, .gathers = true}, out);
}

static gf_status place_group(gf_ctx *ctx, gf_job *job, const gf_grid *grid, size_t first_column, size_t width,
                             size_t group, gf_grid **out)
{
    GF_AUTO gf_schema *schema = NULL;
    GF_AUTO gf_grid *columns = NULL;
    GF_AUTO gf_flow *flow = NULL;
    GF_AUTO gf_node *homes = NULL;
    GF_TRY(gf_schema_new(ctx, &schema));
    for (size_t c = first_column; c < first_column + width; c++)
        GF_TRY(gf_schema_add(ctx, schema, grid->schema->fields[c].name, grid->schema->fields[c].type));
    GF_TRY(gf_select_columns(ctx, grid, schema, &columns));
    GF_TRY(gf_flow_from_grid(ctx, columns, &flow));
    GF_TRY(GF_ZEROED(ctx, &homes, grid->band_count + 1));
    for (size_t b = 0; b < grid->band_count; b++)
        homes[b] = (gf_node)((b + group) % job->coordinator->options.worker_count);
    return gf_execute_store(
        ctx, job, flow, &(gf_store_options){GF__SINK__PERSIST, .block_per_task = true, .homes = homes}, out);
}

gf_status gf_spread(gf_ctx *ctx, gf_job *job, const gf_grid *grid, size_t group_width, gf_grid **out)
{
    size_t width = grid->schema->width;
    GF_AUTO gf_arena *groups = NULL;
    gf_column_origin *origins = NULL;
    GF_TRY(gf_arena_new(ctx, &groups));
    GF_TRY(GF_ARENA(ctx, groups, &origins, width));
    for (size_t first = 0; first < width; first += GF_MIN(group_width, width)) {
        GF_AUTO gf_grid *group = NULL;
        GF_TRY(place_group(ctx, job, grid, first, GF_MIN(group_width, width - first), first / group_width,
                           &group));
        GF_TRY(gf_arena_keep(ctx, groups, group));
        for (size_t c = 0; c < group->schema->width; c++)
            origins[first + c] = (gf_column_origin){group, c};
    }
    return gf_grid_compose(ctx, grid, grid->schema, origins, out);
}
