#include "stages/lower.h"

#include "stages/tasks.h"

/* Guesses only choose between strategies that give the same answer. */
#define FILTER_SELECTIVITY 0.5

static gf_status check_types_hold(gf_ctx *ctx, const gf_schema *bound, const gf_schema *now)
{
    for (size_t c = 0; c < bound->width; c++) {
        const gf_field *field = &bound->fields[c];
        size_t position = gf_schema_find_ignoring_case(now, field->name);
        gf_type common;
        if (position == GF_NOT_FOUND || !gf_type_common(field->type, now->fields[position].type, &common) ||
            !gf_type_equal(common, field->type))
            return gf_fail(ctx, GF_INVALID,
                           "the files have changed since they were opened, and no longer have a column "
                           "\"%s\" of type %s; open them again",
                           field->name, gf_type_name(field->type).text);
    }
    return GF_OK;
}

static gf_status lower_scan(gf_ctx *ctx, gf_job *job, const gf_plan *node, gf_flow **out)
{
    const gf_listing *known = node->source;
    GF_TRY(gf_flow_new(ctx, node, out));
    gf_flow *flow = *out;
    GF_TRY(gf_cluster_list_files(ctx, job->coordinator, known->patterns, known->pattern_count, known,
                                 &flow->listing));
    if (flow->listing != known)
        GF_TRY(check_types_hold(ctx, node->schema, flow->listing->schema));
    for (size_t f = 0; f < flow->listing->file_count; f++)
        flow->row_count += flow->listing->files[f].rows;
    flow->rows = (double)flow->row_count;
    return GF_OK;
}

static gf_status lower_frame(gf_ctx *ctx, const gf_plan *node, gf_flow **out)
{
    GF_AUTO gf_grid *grid = NULL;
    GF_AUTO gf_grid *pruned = NULL;
    GF_TRY(gf_select_columns(ctx, node->source, node->schema, &grid));
    if (node->expr_count > 0)
        GF_TRY(gf_grid_prune(ctx, grid, node->exprs[0], &pruned));
    return gf_flow_from_grid(ctx, pruned ? pruned : grid, out);
}

static gf_status lower_filter(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed, gf_flow **out)
{
    gf_plan *step = NULL;
    GF_TRY(gf_lower(ctx, job, node->inputs[0], observed, out));
    GF_TRY(gf_plan_filter(ctx, (*out)->plan, node->exprs[0], &step));
    gf_flow_advance(*out, &step, (*out)->rows * FILTER_SELECTIVITY);
    return GF_OK;
}

gf_status gf_flow_store_in_order(gf_ctx *ctx, gf_job *job, gf_flow **flow, const gf_schema *schema)
{
    GF_TRY(gf_flow_restore_order(ctx, job, flow, GF_NO_LIMIT));
    GF_TRY(gf_flow_keep(ctx, *flow, schema));
    return gf_flow_pause(ctx, job, flow);
}

static gf_status lower_gathered(gf_ctx *ctx, gf_job *job, const gf_plan *node, gf_flow **out)
{
    GF_AUTO gf_flow *input = NULL;
    GF_AUTO gf_grid *grid = NULL;
    GF_TRY(gf_lower(ctx, job, node->inputs[0], true, &input));
    GF_TRY(gf_flow_store_in_order(ctx, job, &input, node->inputs[0]->schema));
    GF_TRY(gf_gather_columns(ctx, job, input->grid, node, &grid));
    return gf_flow_from_grid(ctx, grid, out);
}

static gf_status lower_project(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed, gf_flow **out)
{
    GF_AUTO gf_named_expr *columns = NULL;
    GF_TRY(GF_ARRAY(ctx, &columns, node->expr_count));
    for (size_t i = 0; i < node->expr_count; i++)
        columns[i] = (gf_named_expr){node->schema->fields[i].name, node->exprs[i]};
    GF_TRY(gf_lower(ctx, job, node->inputs[0], observed, out));
    return gf_flow_project(ctx, *out, columns, node->expr_count);
}

/* How many leading rows a slice can touch. */
static uint64_t slice_end(int64_t offset, uint64_t limit)
{
    uint64_t end = 0;
    return offset < 0 || __builtin_add_overflow((uint64_t)offset, limit, &end) ? GF_NO_LIMIT : end;
}

/* Row counts give positions, so this reads nothing. A slice that starts before the first row loses that
 * many of its rows. */
static gf_status slice_source(gf_ctx *ctx, gf_flow *flow, int64_t offset, uint64_t limit)
{
    __int128 total = flow->grid ? gf_grid_rows(flow->grid) : flow->row_count;
    __int128 start = offset < 0 ? total + offset : offset, end = start + limit;
    uint64_t first = (uint64_t)GF_MIN(GF_MAX(start, 0), total),
             rows = (uint64_t)GF_MIN(GF_MAX(end, 0), total) - first;
    flow->rows = (double)rows;
    if (flow->listing) {
        flow->first_row += first;
        flow->row_count = rows;
        return GF_OK;
    }
    gf_grid *slice = NULL;
    GF_TRY(gf_grid_slice(ctx, flow->grid, first, rows, &slice));
    gf_replace(&flow->grid, slice);
    return GF_OK;
}

gf_status gf_flow_slice(gf_ctx *ctx, gf_job *job, gf_flow **flow, int64_t offset, uint64_t limit)
{
    if ((*flow)->keeps_source_rows && ((*flow)->grid || (*flow)->listing))
        return slice_source(ctx, *flow, offset, limit);
    uint64_t end = slice_end(offset, limit);
    if (end != GF_NO_LIMIT) {
        gf_plan *step = NULL;
        GF_TRY(gf_plan_slice(ctx, (*flow)->plan, 0, end, &step));
        gf_flow_advance(*flow, &step, GF_MIN((*flow)->rows, (double)end));
    }
    if (offset == 0 && gf_flow_is_one_task(job, *flow))
        return GF_OK;
    GF_AUTO gf_grid *grid = NULL;
    GF_TRY(gf_execute_store(ctx, job, *flow,
                            &(gf_store_options){GF__SINK__COLLECT, .enough_rows = GF_MAX(end, 1)}, &grid));
    gf_clear(flow);
    GF_TRY(gf_flow_from_grid(ctx, grid, flow));
    return slice_source(ctx, *flow, offset, limit);
}

static gf_status lower_slice(gf_ctx *ctx, gf_job *job, const gf_plan *node, gf_flow **out)
{
    GF_TRY(gf_lower(ctx, job, node->inputs[0], true, out));
    GF_TRY(gf_flow_restore_order(ctx, job, out, slice_end(node->offset, node->limit)));
    GF_TRY(gf_flow_keep(ctx, *out, node->schema));
    return gf_flow_slice(ctx, job, out, node->offset, node->limit);
}

/* May leave a flow in `*out` after a failure. */
static gf_status lower_node(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed, gf_flow **out)
{
    switch (node->kind) {
    case GF_PLAN_SCAN:
        return lower_scan(ctx, job, node, out);
    case GF_PLAN_FRAME:
        return lower_frame(ctx, node, out);
    case GF_PLAN_FILTER:
        return lower_filter(ctx, job, node, observed, out);
    case GF_PLAN_PROJECT:
        return gf_plan_needs_whole_columns(node) ? lower_gathered(ctx, job, node, out)
                                                 : lower_project(ctx, job, node, observed, out);
    case GF_PLAN_AGGREGATE:
        return gf_lower_aggregate(ctx, job, node, observed, out);
    case GF_PLAN_JOIN:
        return gf_lower_join(ctx, job, node, observed, out);
    case GF_PLAN_SORT:
        return gf_lower_sort(ctx, job, node, observed, out);
    case GF_PLAN_SLICE:
        return lower_slice(ctx, job, node, out);
    default:
        return gf_flow_new(ctx, node, out);
    }
}

/* Its rows are put in order, which some user may observe. */
static gf_status lower_shared(gf_ctx *ctx, gf_job *job, const gf_plan *node, gf_flow **out)
{
    const gf_grid *result = gf_memo_get(&job->shared_results, (uintptr_t)node);
    if (!result) {
        GF_AUTO gf_flow *flow = NULL;
        GF_TRY(lower_node(ctx, job, node, true, &flow));
        GF_TRY(gf_flow_store_in_order(ctx, job, &flow, node->schema));
        GF_TRY(gf_memo_put(ctx, &job->shared_results, (uintptr_t)node, flow->grid));
        result = gf_ref(flow->grid);
    }
    return gf_flow_from_grid(ctx, result, out);
}

gf_status gf_lower(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed, gf_flow **out)
{
    GF_TRY(gf_ctx_check(ctx));
    if (gf_plan_uses_of(&job->uses, node) > 1)
        return lower_shared(ctx, job, node, out);
    GF_AUTO gf_flow *flow = NULL;
    GF_TRY(lower_node(ctx, job, node, observed, &flow));
    GF_TRY(gf_flow_keep(ctx, flow, node->schema));
    *out = GF_MOVE(flow);
    return GF_OK;
}

gf_status gf_flow_note_partitioning(gf_ctx *ctx, gf_flow *flow, gf_expr *const *keys, size_t count)
{
    GF_AUTO gf_schema *columns = NULL;
    gf_clear(&flow->partition_keys);
    GF_TRY(gf_schema_new(ctx, &columns));
    for (size_t k = 0; k < count; k++) {
        if (keys[k]->kind != GF_EXPR_COLUMN)
            return GF_OK;
        if (gf_schema_find(columns, keys[k]->name) == GF_NOT_FOUND)
            GF_TRY(gf_schema_add(ctx, columns, keys[k]->name, keys[k]->type));
    }
    flow->partition_keys = GF_MOVE(columns);
    return GF_OK;
}

gf_status gf_fetch_plan(gf_ctx *ctx, gf_job *job, const gf_plan *plan, gf_block **out)
{
    GF_AUTO gf_flow *flow = NULL;
    GF_TRY(gf_lower(ctx, job, plan, false, &flow));
    return gf_fetch_flow(ctx, job, &flow, out);
}
