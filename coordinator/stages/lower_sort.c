/* Few rows are sorted by one task. A top-k keeps each task's best and then picks among those. Anything
 * larger is shuffled by range, on splitters from a sorted sample, and each range is sorted alone. */
#include "stages/lower.h"
#include "stages/tasks.h"

enum {
    SAMPLES_PER_PARTITION = 64,
    TOP_K_BANDS = 8, /* up to this many small bands, a limit is worth applying to each task first */
};

typedef struct {
    size_t count;
    gf_expr **exprs;
    gf_sort_order *orders;
} sort_keys;

static void free_keys(sort_keys *keys)
{
    gf_unref_all(keys->exprs, keys->count);
    gf_unref(keys->orders);
}

static gf_status add_key(gf_ctx *ctx, sort_keys *keys, const gf_expr *expr, gf_sort_order order)
{
    GF_TRY(GF_RESERVE(ctx, &keys->exprs, keys->count + 1));
    GF_TRY(GF_RESERVE(ctx, &keys->orders, keys->count + 1));
    keys->orders[keys->count] = order;
    keys->exprs[keys->count++] = gf_ref(expr);
    return GF_OK;
}

/* Makes the flow's order columns the last keys; the sort then puts them to use. */
static gf_status consume_order(gf_ctx *ctx, gf_flow *flow, sort_keys *keys)
{
    for (size_t i = 0; i < flow->order->width; i++) {
        GF_AUTO gf_expr *column = NULL;
        GF_TRY(gf_expr_column(ctx, flow->order->fields[i].name, GF_TYPE(INT64), &column));
        GF_TRY(add_key(ctx, keys, column, (gf_sort_order){0}));
    }
    gf_clear(&flow->order);
    return gf_schema_new(ctx, &flow->order);
}

static gf_status add_sort(gf_ctx *ctx, gf_flow *flow, const sort_keys *keys, uint64_t limit)
{
    gf_plan *step = NULL;
    GF_TRY(gf_plan_sort(ctx, flow->plan, keys->exprs, keys->orders, keys->count, limit, &step));
    gf_flow_advance(flow, &step, GF_MIN(flow->rows, (double)limit));
    gf_clear(&flow->partition_keys);
    return GF_OK;
}

static gf_status sort_in_one_task(gf_ctx *ctx, gf_job *job, gf_flow **flow, const sort_keys *keys,
                                  uint64_t limit)
{
    GF_TRY(gf_flow_pause(ctx, job, flow));
    (*flow)->single_task = true;
    return add_sort(ctx, *flow, keys, limit);
}

/* The sort keys of a sample of the flow, which reads a grid, as one sorted block. */
static gf_status sort_sample(gf_ctx *ctx, gf_job *job, const gf_flow *flow, const sort_keys *keys,
                             size_t partitions, gf_block **out)
{
    GF_AUTO gf_flow *sample = NULL;
    GF_AUTO gf_arena *names = NULL;
    GF_AUTO gf_column_list *columns = NULL;
    __attribute__((cleanup(free_keys))) sort_keys by_column = {0};
    GF_TRY(gf_flow_copy(ctx, flow, &sample));
    GF_TRY(gf_arena_new(ctx, &names));
    GF_TRY(gf_column_list_new(ctx, &columns));
    for (size_t k = 0; k < keys->count; k++) {
        char *name = NULL;
        GF_AUTO gf_expr *column = NULL;
        GF_TRY(gf_arena_printf(ctx, names, &name, "#key%zu", k));
        GF_TRY(gf_column_list_add(ctx, columns, name, keys->exprs[k]));
        GF_TRY(gf_expr_column(ctx, name, keys->exprs[k]->type, &column));
        GF_TRY(add_key(ctx, &by_column, column, keys->orders[k]));
    }
    GF_TRY(gf_flow_project(ctx, sample, columns->columns, columns->count));
    sample->sample_stride = GF_MAX((uint64_t)flow->rows / (partitions * SAMPLES_PER_PARTITION), 1);
    sample->rows /= (double)sample->sample_stride;
    sample->keeps_source_rows = false;
    GF_TRY(sort_in_one_task(ctx, job, &sample, &by_column, GF_NO_LIMIT));
    return gf_fetch_flow(ctx, job, &sample, out);
}

/* Leaves `*out` NULL if the job only pretends. */
static gf_status choose_splitters(gf_ctx *ctx, gf_job *job, const gf_flow *flow, const sort_keys *keys,
                                  size_t partitions, gf_block **out)
{
    GF_AUTO gf_block *sample = NULL;
    GF_AUTO uint32_t *picks = NULL;
    GF_TRY(sort_sample(ctx, job, flow, keys, partitions, &sample));
    if (job->explanation)
        return GF_OK;
    GF_TRY(GF_ARRAY(ctx, &picks, partitions - 1));
    for (size_t p = 1; p < partitions; p++)
        picks[p - 1] = (uint32_t)(p * sample->rows / partitions);
    return gf_block_take(ctx, sample, picks, partitions - 1, out);
}

/* With the rows' order as the last key no two rows tie, so the sort is stable, and a value that fills
 * many partitions is spread over them. */
static gf_status sort_by_ranges(gf_ctx *ctx, gf_job *job, gf_flow **flow, sort_keys *keys,
                                bool has_order_keys)
{
    if (!has_order_keys) {
        GF_TRY(gf_flow_record_order(ctx, job, *flow));
        GF_TRY(consume_order(ctx, *flow, keys));
    }
    size_t partitions = gf_partition_count(job, (*flow)->rows);
    GF_AUTO gf_block *splitters = NULL;
    GF_AUTO gf_shuffle *shuffle = NULL;
    gf_flow *ranges = NULL;
    GF_TRY(choose_splitters(ctx, job, *flow, keys, partitions, &splitters));
    GF_TRY(add_sort(ctx, *flow, keys, GF_NO_LIMIT));
    GF_TRY(gf_execute_shuffle(ctx, job, *flow, GF__SINK__RANGE_PARTITION, partitions, splitters, &shuffle));
    GF_TRY(gf_flow_from_shuffle(ctx, shuffle, (*flow)->plan->schema, &ranges));
    gf_replace(flow, ranges);
    return add_sort(ctx, ranges, keys, GF_NO_LIMIT);
}

static gf_status sort_flow(gf_ctx *ctx, gf_job *job, gf_flow **flow, sort_keys *keys, uint64_t limit)
{
    bool has_order_keys = (*flow)->order->width > 0;
    GF_TRY(consume_order(ctx, *flow, keys));
    if (gf_flow_is_one_task(job, *flow))
        return add_sort(ctx, *flow, keys, limit);
    if (limit <= TOP_K_BANDS * gf_job_small_rows(job))
        GF_TRY(add_sort(ctx, *flow, keys, limit));
    if (limit <= gf_job_small_rows(job))
        return sort_in_one_task(ctx, job, flow, keys, limit);
    GF_TRY(gf_flow_pause(ctx, job, flow));
    if (gf_flow_is_one_task(job, *flow))
        return add_sort(ctx, *flow, keys, limit);
    GF_TRY(sort_by_ranges(ctx, job, flow, keys, has_order_keys));
    return limit == GF_NO_LIMIT ? GF_OK : gf_flow_slice(ctx, job, flow, 0, limit);
}

gf_status gf_flow_sort(gf_ctx *ctx, gf_job *job, gf_flow **flow, gf_expr *const *keys,
                       const gf_sort_order *orders, size_t count, uint64_t limit)
{
    __attribute__((cleanup(free_keys))) sort_keys all = {0};
    for (size_t k = 0; k < count; k++)
        GF_TRY(add_key(ctx, &all, keys[k], orders[k]));
    return sort_flow(ctx, job, flow, &all, limit);
}

gf_status gf_flow_restore_order(gf_ctx *ctx, gf_job *job, gf_flow **flow, uint64_t limit)
{
    return (*flow)->order->width > 0 ? gf_flow_sort(ctx, job, flow, NULL, NULL, 0, limit) : GF_OK;
}

gf_status gf_lower_sort(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed, gf_flow **out)
{
    GF_TRY(gf_lower(ctx, job, node->inputs[0], observed || node->limit != GF_NO_LIMIT, out));
    if (job->coordinator->options.optimize && gf_flow_is_sorted(*out, node))
        return gf_flow_slice(ctx, job, out, 0, node->limit);
    if (job->coordinator->options.optimize)
        GF_TRY(gf_flow_drop_beaten_bands(ctx, *out, node));
    GF_TRY(gf_flow_keep_contenders(ctx, job, *out, node));
    return gf_flow_sort(ctx, job, out, node->exprs, node->orders, node->key_count, node->limit);
}
