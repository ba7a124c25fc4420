/* The sink before an aggregate's shuffle. Each thread folds rows into its own groups for the whole stage.
 * While nearly every row starts a new group that only costs time, so rows are then shuffled as they are,
 * to be grouped in partitions that fit the cache. */
#include "aggregate/groups.h"
#include "exchange/partitioner.h"
#include "operators/operators.h"
#include "pipeline/projection.h"

enum {
    FIRST_REVIEW_GROUPS = 1 << 16,
    REVIEW_ROWS = 1 << 14,
    /* Rows pass until there are about this many a group, which keeps memory in proportion to the groups. */
    PASSED_ROWS_PER_GROUP = 16,
    SAMPLE_EVERY_ROWS = 61237, /* a prime, so that keys which come round in turn are not sampled in step */
};

typedef struct {
    gf_operator base;
    gf_aggregate_layout *layout;
    gf_projection *inputs;
    gf_groups *groups;
    gf_partitioner *state_output, *row_output;
    size_t review_at_groups;
    size_t window_rows, window_start_groups; /* since the last review */
    bool passes_rows;
    size_t passed_rows, sampled_rows, sampled_hits; /* since it began to */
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

static void review(pre_aggregator *self)
{
    size_t groups = self->groups->count;
    double hit_rate = 1 - (double)(groups - self->window_start_groups) / (double)self->window_rows;
    self->window_rows = self->passed_rows = self->sampled_rows = self->sampled_hits = 0;
    self->window_start_groups = groups;
    /* Directly indexed groups cost so little that far more of them are worth keeping. */
    double worthwhile = gf_key_index_is_direct(self->groups->index) ? 0.03 : 0.25;
    self->passes_rows = groups >= self->review_at_groups && hit_rate < worthwhile;
}

/* The share of passing rows that hits the known groups is about those groups' share of them all. Once the
 * rows far outnumber that estimate, grouping them here pays after all. */
static gf_status sample_hits(gf_ctx *ctx, pre_aggregator *self, gf_batch *inputs)
{
    gf_groups *groups = self->groups;
    GF_TRY(gf_batch_load(ctx, inputs, groups->table->key_count));
    GF_TRY(
        gf_key_table_find(ctx, groups->table, inputs->columns, inputs->rows, inputs->scratch, groups->ids));
    self->sampled_rows += inputs->rows;
    for (size_t i = 0; i < inputs->rows; i++)
        self->sampled_hits += groups->ids[i] != GF_NO_KEY;
    double expected_groups =
        (double)groups->count * (double)(self->sampled_rows + 1) / (double)(self->sampled_hits + 1);
    if ((double)self->passed_rows >= expected_groups * PASSED_ROWS_PER_GROUP) {
        self->passes_rows = false;
        self->review_at_groups = (size_t)(2 * expected_groups);
    }
    return GF_OK;
}

static gf_status pass_rows(gf_ctx *ctx, pre_aggregator *self, gf_batch *inputs)
{
    self->passed_rows += inputs->rows;
    if (self->passed_rows % SAMPLE_EVERY_ROWS < inputs->rows)
        GF_TRY(sample_hits(ctx, self, inputs));
    GF_TRY(gf_batch_load(ctx, inputs, self->layout->key_count));
    return gf_partitioner_add_hashed(ctx, self->row_output, inputs, inputs->columns, self->layout->key_count);
}

static gf_status push_rows(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    pre_aggregator *self = (pre_aggregator *)base;
    gf_batch *inputs = gf_projection_apply(self->inputs, batch);
    if (self->passes_rows)
        return pass_rows(ctx, self, inputs);
    GF_TRY(gf_groups_assign(ctx, self->groups, inputs));
    GF_TRY(gf_states_update(ctx, self->groups->states, inputs, self->groups->ids, self->groups->count));
    self->window_rows += batch->rows;
    if (self->window_rows >= REVIEW_ROWS)
        review(self);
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
        GF_TRY(gf_partitioner_add_hashed(ctx, self->state_output, batch, batch->columns,
                                         self->layout->key_count));
    }
    gf_clear(&self->groups);
    return gf_partitioner_flush(ctx, self->state_output);
}

gf_status gf_pre_aggregate_new(gf_ctx *ctx, const gf_plan *node, size_t partitions, gf_share *share,
                               gf_operator **out)
{
    GF_AUTO pre_aggregator *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_pre_aggregator));
    *self = (pre_aggregator){{.push = push_rows, .end_stage = export_states},
                             .review_at_groups = FIRST_REVIEW_GROUPS};
    GF_TRY(gf_aggregate_layout_new(ctx, node, &self->layout));
    const gf_aggregate_layout *layout = self->layout;
    GF_TRY(
        gf_projection_new(ctx, node->inputs[0]->schema, layout->inputs, layout->input_count, &self->inputs));
    GF_TRY(gf_groups_new(ctx, layout, layout->state_key_count, &self->groups));
    GF_TRY(gf_partitioner_new(ctx, layout->state_schema, share, 0, partitions, &self->state_output));
    GF_TRY(gf_partitioner_new(ctx, layout->input_schema, share, partitions, partitions, &self->row_output));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}
