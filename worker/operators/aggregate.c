/* Aggregates a task that holds all the rows, or partial states, of its groups. */
#include "aggregate/groups.h"
#include "aggregate/selection.h"
#include "operators/operators.h"
#include "pipeline/projection.h"

enum { MAX_EXPECTED_GROUPS = 1 << 18 };

typedef struct {
    gf_operator base;
    gf_aggregate_layout *layout;
    gf_projection *inputs; /* NULL after a shuffle, which brings input rows ready made */
    gf_batch *output;
    size_t last_group_count;
    /* Of the current task: */
    gf_groups *groups;
    gf_selection **selections; /* per reduction; NULL for the other shapes */
    size_t first_emitted;
} aggregator;

static void forget_task(aggregator *self)
{
    gf_clear(&self->groups);
    for (size_t r = 0; self->selections && r < self->layout->reduction_count; r++)
        gf_clear(&self->selections[r]);
}

static void destroy_aggregator(void *object)
{
    aggregator *self = object;
    forget_task(self);
    gf_unref(self->selections);
    gf_unref(self->inputs);
    gf_unref(self->output);
    gf_unref(self->layout);
}

static gf_status start_task(gf_ctx *ctx, aggregator *self)
{
    if (self->groups)
        return GF_OK;
    const gf_aggregate_layout *layout = self->layout;
    size_t rows = self->base.task->expected_rows;
    GF_TRY(gf_groups_new(ctx, layout, layout->key_count, &self->groups));
    /* Partitions of one shuffle are alike, so the last one's size spares this one's tables their growth. */
    size_t expected = GF_MIN(GF_MIN(rows, MAX_EXPECTED_GROUPS), self->last_group_count * 9 / 8);
    if (layout->key_count > 0) {
        GF_TRY(gf_key_table_expect(ctx, self->groups->table, expected));
        GF_TRY(gf_states_reserve(ctx, self->groups->states, expected));
    }
    for (size_t r = 0; r < layout->reduction_count; r++)
        if (layout->reductions[r].is_selection)
            GF_TRY(gf_selection_new(ctx, &layout->reductions[r], rows, &self->selections[r]));
    return GF_OK;
}

/* Input rows and state rows have their keys and the selections' arguments in the same columns. */
static gf_status assign_groups(gf_ctx *ctx, aggregator *self, gf_batch *batch, const uint64_t *weights)
{
    GF_TRY(start_task(ctx, self));
    GF_TRY(gf_groups_assign(ctx, self->groups, batch));
    for (size_t r = 0; r < self->layout->reduction_count; r++) {
        if (!self->selections[r])
            continue;
        gf_vector values;
        GF_TRY(gf_batch_column(ctx, batch, self->layout->reductions[r].args[0], &values));
        GF_TRY(gf_selection_add(ctx, self->selections[r], &values, weights, self->groups->ids, batch->rows,
                                batch->scratch));
    }
    return GF_OK;
}

static gf_status push_rows(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    aggregator *self = (aggregator *)base;
    gf_batch *inputs = self->inputs ? gf_projection_apply(self->inputs, batch) : batch;
    GF_TRY(assign_groups(ctx, self, inputs, NULL));
    return gf_states_update(ctx, self->groups->states, inputs, self->groups->ids, self->groups->count);
}

static gf_status merge_states(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    aggregator *self = (aggregator *)base;
    gf_vector row_counts;
    GF_TRY(gf_batch_column(ctx, batch, self->layout->state_key_count + GF_ROWS_FIELD, &row_counts));
    GF_TRY(assign_groups(ctx, self, batch, row_counts.data));
    return gf_states_merge(ctx, self->groups->states, batch, self->groups->ids);
}

static gf_status load_results(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    const aggregator *self = batch->source;
    if (column < self->layout->key_count) {
        *out = gf_groups_key(self->groups, column, self->first_emitted);
        return GF_OK;
    }
    size_t r = column - self->layout->key_count;
    if (self->selections[r])
        return gf_selection_finish(ctx, self->selections[r], self->first_emitted, batch->rows, batch->scratch,
                                   out);
    return gf_states_finish(ctx, self->groups->states, &self->layout->reductions[r], self->first_emitted,
                            batch->rows, batch->scratch, out);
}

static gf_status emit_groups(gf_ctx *ctx, gf_operator *base)
{
    aggregator *self = (aggregator *)base;
    GF_TRY(start_task(ctx, self));
    size_t count = self->last_group_count = base->task->expected_rows = self->groups->count;
    GF_TRY(gf_states_settle(ctx, self->groups->states));
    for (size_t r = 0; r < self->layout->reduction_count; r++)
        if (self->selections[r])
            GF_TRY(gf_selection_settle(ctx, self->selections[r], count));
    for (self->first_emitted = 0; self->first_emitted < count && !base->task->satisfied;
         self->first_emitted += GF_BATCH_ROWS) {
        gf_batch_begin(self->output, GF_MIN(count - self->first_emitted, GF_BATCH_ROWS));
        GF_TRY(gf_operator_push(ctx, base->next, self->output));
    }
    forget_task(self);
    return GF_OK;
}

gf_status gf_aggregate_new(gf_ctx *ctx, const gf_plan *node, bool merges_shuffle, gf_operator **out)
{
    GF_AUTO aggregator *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_aggregator));
    self->base = (gf_operator){.push = push_rows, .merge = merge_states, .end_task = emit_groups};
    GF_TRY(gf_aggregate_layout_new(ctx, node, &self->layout));
    const gf_aggregate_layout *layout = self->layout;
    if (!merges_shuffle)
        GF_TRY(gf_projection_new(ctx, node->inputs[0]->schema, layout->inputs, layout->input_count,
                                 &self->inputs));
    GF_TRY(GF_ZEROED(ctx, &self->selections, layout->reduction_count));
    GF_TRY(gf_batch_new(ctx, node->schema->width, load_results, self, &self->output));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}
