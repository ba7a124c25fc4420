/* The side that looks smaller is run first and measured. If it is small, every worker builds its table
 * and the other side streams past; otherwise both sides are shuffled by key. */
#include "stages/lower.h"
#include "stages/tasks.h"

enum {
    BROADCAST_BANDS = 8, /* a side of this many small bands is always broadcast */
    /* A larger one is too if the other dwarfs it, since building it on one thread of each worker is then
     * cheaper than holding the other in memory. */
    DWARFING_RATIO = 8,
    MAX_BROADCAST_BYTES = 128 << 20,
};

typedef struct {
    gf_flow *flow;
    gf_expr *const *keys;
} side;

static bool should_broadcast(const gf_job *job, const side *probe, const side *build)
{
    double rows = build->flow->rows, workers = (double)job->coordinator->options.worker_count;
    if (gf_grid_bytes(build->flow->grid) > MAX_BROADCAST_BYTES)
        return false;
    return rows <= (double)(BROADCAST_BANDS * gf_job_small_rows(job)) ||
           rows * workers * DWARFING_RATIO <= probe->flow->rows;
}

static gf_status add_join(gf_ctx *ctx, const gf_plan *node, side *probe, const side *build)
{
    gf_plan *step = NULL;
    GF_TRY(gf_plan_join(ctx, probe->flow->plan, build->flow->plan, node->join, probe->keys, build->keys,
                        node->key_count, &step));
    gf_flow_advance(probe->flow, &step, GF_MAX(probe->flow->rows, build->flow->rows));
    probe->flow->has_join = true;
    return GF_OK;
}

static gf_status join_broadcast(gf_ctx *ctx, gf_job *job, const gf_plan *node, side *probe, side *build)
{
    gf_flow *flow = probe->flow;
    GF_TRY(gf_flow_pause(ctx, job, &build->flow)); /* it may have gained an order column */
    GF_TRY(GF_RESERVE(ctx, &flow->broadcasts, flow->broadcast_count + 1));
    flow->broadcasts[flow->broadcast_count++] = gf_ref(build->flow->grid);
    return add_join(ctx, node, probe, build);
}

static gf_status shuffle_side(gf_ctx *ctx, gf_job *job, side *input, size_t key_count, size_t partitions)
{
    GF_AUTO gf_sort_order *orders = NULL;
    GF_AUTO gf_shuffle *shuffle = NULL;
    gf_plan *keyed = NULL;
    gf_flow *shuffled = NULL;
    GF_TRY(GF_ZEROED(ctx, &orders, key_count));
    GF_TRY(gf_plan_sort(ctx, input->flow->plan, input->keys, orders, key_count, GF_NO_LIMIT, &keyed));
    gf_replace(&input->flow->plan, keyed);
    GF_TRY(gf_execute_shuffle(ctx, job, input->flow, GF__SINK__HASH_PARTITION, partitions, NULL, &shuffle));
    GF_TRY(gf_flow_from_shuffle(ctx, shuffle, keyed->schema, &shuffled));
    gf_replace(&input->flow, shuffled);
    return GF_OK;
}

static gf_status join_shuffled(gf_ctx *ctx, gf_job *job, const gf_plan *node, side *probe, side *build)
{
    size_t partitions = gf_partition_count(job, probe->flow->rows + build->flow->rows);
    GF_TRY(shuffle_side(ctx, job, build, node->key_count, partitions));
    GF_TRY(shuffle_side(ctx, job, probe, node->key_count, partitions));
    probe->flow->join_shuffle = gf_ref(build->flow->shuffle);
    probe->flow->merges_shuffle = true;
    GF_TRY(add_join(ctx, node, probe, build));
    return gf_flow_note_partitioning(ctx, probe->flow, probe->keys, node->key_count);
}

/* The output's order columns: the left side's, then the right's. */
static gf_status record_order(gf_ctx *ctx, gf_job *job, side *sides, gf_schema **out)
{
    GF_TRY(gf_schema_new(ctx, out));
    for (side *input = sides; input < sides + 2; input++) {
        GF_TRY(gf_flow_record_order(ctx, job, input->flow));
        for (size_t i = 0; i < input->flow->order->width; i++)
            GF_TRY(gf_schema_add(ctx, *out, input->flow->order->fields[i].name, GF_TYPE(INT64)));
    }
    return GF_OK;
}

static void free_sides(side (*sides)[2])
{
    gf_unref((*sides)[0].flow);
    gf_unref((*sides)[1].flow);
}

gf_status gf_lower_join(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed, gf_flow **out)
{
    __attribute__((cleanup(free_sides)))
    side sides[2] = {{.keys = node->exprs}, {.keys = node->exprs + node->key_count}};
    for (size_t i = 0; i < 2; i++)
        GF_TRY(gf_lower(ctx, job, node->inputs[i], observed, &sides[i].flow));
    double right_rows = sides[1].flow->rows;
    bool swaps = node->join == GF_JOIN_INNER && right_rows > (double)gf_job_small_rows(job) &&
                 2 * sides[0].flow->rows < right_rows;
    side *probe = &sides[swaps], *build = &sides[!swaps];
    GF_TRY(gf_flow_pause(ctx, job, &build->flow));
    bool broadcasts = should_broadcast(job, probe, build);

    GF_AUTO gf_schema *order = NULL;
    bool keeps_order = broadcasts && !swaps && probe->flow->order->width + build->flow->order->width == 0;
    if (observed && !keeps_order)
        GF_TRY(record_order(ctx, job, sides, &order));
    GF_TRY(broadcasts ? join_broadcast(ctx, job, node, probe, build)
                      : join_shuffled(ctx, job, node, probe, build));
    if (order)
        gf_replace(&probe->flow->order, GF_MOVE(order));
    *out = GF_MOVE(probe->flow);
    return GF_OK;
}
