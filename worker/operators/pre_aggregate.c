/* The sink before an aggregate's shuffle. Each thread folds rows into its own groups for the whole stage.
 *
 * Once the groups outgrow the cache they are frozen: rows that hit them are still folded, which takes care
 * of frequent keys, and the others are shuffled as they are, to be grouped in partitions that fit the
 * cache. The groups grow again if those rows come to far outnumber their keys. */
#include "aggregate/groups.h"
#include "exchange/partitioner.h"
#include "operators/operators.h"
#include "pipeline/projection.h"

enum {
    FIRST_FREEZE_GROUPS = 1 << 17,
    CHEAP_DIRECT_CELLS = 3 << 19, /* directly indexed groups cost so little that this many are never frozen */
    PASSED_ROWS_PER_GROUP = 16,   /* keeps memory in proportion to the groups, and not to the rows */
    MIN_HITS_PERCENT = 25,        /* below which looking rows up costs more than it saves */
    SAMPLE_EVERY_ROWS = 61237,    /* a prime, so that keys which come round in turn are not sampled in step */
};

typedef struct {
    gf_operator base;
    gf_aggregate_layout *layout;
    gf_projection *inputs;
    gf_groups *groups;
    gf_partitioner *state_output, *row_output;
    bool must_shrink;
    size_t freeze_at_groups;
    bool frozen;
    size_t passed_rows, looked_up_rows, hits; /* since it froze */
    size_t first_exported;
} pre_aggregator;

static void destroy_pre_aggregator(void *object)
{
    pre_aggregator *self = object;
    gf_unref(self->groups);
    gf_unref(self->inputs);
    gf_unref(self->state_output);
    gf_unref(self->row_output);
    gf_unref(self->layout);
}

static void set_frozen(pre_aggregator *self, bool frozen)
{
    self->frozen = frozen;
    self->passed_rows = self->looked_up_rows = self->hits = 0;
    gf_key_index_set_inserts(self->groups->index, !frozen);
}

/* `picks` may be NULL. */
static gf_status pass_rows(gf_ctx *ctx, pre_aggregator *self, gf_batch *inputs, const uint32_t *picks,
                           size_t count)
{
    self->passed_rows += count;
    self->base.task->satisfied |= self->must_shrink && count > 0;
    GF_TRY(gf_batch_load(ctx, inputs, self->layout->key_count));
    return gf_partitioner_add_hashed(ctx, self->row_output, inputs, picks, count, inputs->columns,
                                     self->layout->key_count);
}

/* The share of the rows that hits the known groups is at least those groups' share of them all. */
static void thaw_if_due(pre_aggregator *self)
{
    double expected_groups =
        (double)self->groups->count * (double)(self->looked_up_rows + 1) / (double)(self->hits + 1);
    if ((double)self->passed_rows < expected_groups * PASSED_ROWS_PER_GROUP)
        return;
    self->freeze_at_groups = (size_t)(2 * expected_groups);
    set_frozen(self, false);
}

static gf_status push_frozen(gf_ctx *ctx, pre_aggregator *self, gf_batch *inputs)
{
    const size_t rows = inputs->rows;
    bool samples = (self->passed_rows + rows) % SAMPLE_EVERY_ROWS < rows;
    if (!samples && self->hits * 100 < self->looked_up_rows * MIN_HITS_PERCENT)
        return pass_rows(ctx, self, inputs, NULL, rows);

    GF_TRY(gf_groups_assign(ctx, self->groups, inputs));
    uint32_t *ids = self->groups->ids, misses[GF_BATCH_ROWS];
    const uint32_t discard = gf_states_discard_group(self->groups->states);
    size_t count = 0;
    for (uint32_t i = 0; i < rows; i++) {
        bool missed = ids[i] == GF_NO_KEY;
        misses[count] = i;
        count += missed;
        ids[i] = missed ? discard + i % GF_DISCARD_GROUPS : ids[i];
    }
    self->looked_up_rows += rows;
    self->hits += rows - count;
    GF_TRY(gf_states_update(ctx, self->groups->states, inputs, ids, self->groups->count));
    GF_TRY(pass_rows(ctx, self, inputs, misses, count));
    thaw_if_due(self);
    return GF_OK;
}

/* Sorted keys do not come back, so frozen groups would catch none; but they stay in the cache as they grow.
 */
static bool comes_in_runs(const uint32_t *ids, size_t rows)
{
    size_t repeats = 0;
    for (size_t i = 1; i < rows; i++)
        repeats += ids[i] == ids[i - 1];
    return 2 * repeats > rows;
}

static gf_status push_rows(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    pre_aggregator *self = (pre_aggregator *)base;
    gf_batch *inputs = gf_projection_apply(self->inputs, batch);
    if (self->frozen)
        return push_frozen(ctx, self, inputs);
    gf_groups *groups = self->groups;
    GF_TRY(gf_groups_assign(ctx, groups, inputs));
    GF_TRY(gf_states_update(ctx, groups->states, inputs, groups->ids, groups->count));
    bool is_cheap = gf_key_index_cells(groups->index) <= CHEAP_DIRECT_CELLS;
    if (groups->count >= self->freeze_at_groups && !is_cheap && !comes_in_runs(groups->ids, batch->rows))
        set_frozen(self, true);
    return GF_OK;
}

static gf_status load_states(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    const pre_aggregator *self = batch->source;
    size_t key_count = self->layout->state_key_count;
    if (column >= key_count)
        return gf_states_field(ctx, self->groups->states, column - key_count, self->first_exported,
                               batch->rows, batch->scratch, out);
    *out = gf_groups_key(self->groups, column, self->first_exported);
    return GF_OK;
}

static gf_status export_states(gf_ctx *ctx, gf_operator *base)
{
    pre_aggregator *self = (pre_aggregator *)base;
    GF_AUTO gf_batch *batch = NULL;
    GF_TRY(gf_partitioner_flush(ctx, self->row_output));
    GF_TRY(gf_states_settle(ctx, self->groups->states));
    GF_TRY(gf_batch_new(ctx, self->layout->state_schema->width, load_states, self, &batch));
    gf_partitioner_expect(self->state_output, self->groups->count);
    for (; self->first_exported < self->groups->count; self->first_exported += GF_BATCH_ROWS) {
        GF_TRY(gf_ctx_check(ctx));
        gf_batch_begin(batch, GF_MIN(self->groups->count - self->first_exported, GF_BATCH_ROWS));
        GF_TRY(gf_batch_load(ctx, batch, self->layout->key_count));
        GF_TRY(gf_partitioner_add_hashed(ctx, self->state_output, batch, NULL, batch->rows, batch->columns,
                                         self->layout->key_count));
    }
    gf_clear(&self->groups);
    return gf_partitioner_flush(ctx, self->state_output);
}

gf_status gf_pre_aggregate_new(gf_ctx *ctx, const gf_plan *node, const Gf__Stage *stage, gf_share *share,
                               gf_operator **out)
{
    GF_AUTO pre_aggregator *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_pre_aggregator));
    *self = (pre_aggregator){{.push = push_rows, .end_stage = export_states},
                             .must_shrink = stage->must_shrink,
                             .freeze_at_groups = FIRST_FREEZE_GROUPS};
    GF_TRY(gf_aggregate_layout_new(ctx, node, &self->layout));
    const gf_aggregate_layout *layout = self->layout;
    GF_TRY(
        gf_projection_new(ctx, node->inputs[0]->schema, layout->inputs, layout->input_count, &self->inputs));
    const size_t partitions = stage->partitions;
    GF_TRY(gf_groups_new(ctx, layout, layout->state_key_count, &self->groups));
    GF_TRY(gf_partitioner_new(ctx, layout->state_schema, share, 0, partitions, &self->state_output));
    GF_TRY(gf_partitioner_new(ctx, layout->input_schema, share, partitions, partitions, &self->row_output));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}
