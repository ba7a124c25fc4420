/* The worker's half of a gather: holds back every row, and evaluates expressions over them all at once. */
#include "operators/operators.h"
#include "pipeline/feeder.h"
#include "pipeline/projection.h"

typedef struct {
    gf_operator base;
    const gf_plan *node;
    gf_block_builder *input;
} whole_columns;

static void destroy_whole_columns(void *object)
{
    gf_unref(((whole_columns *)object)->input);
}

static gf_status hold_back(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    whole_columns *self = (whole_columns *)base;
    gf_block_builder_expect(self->input, base->task->expected_rows);
    return gf_block_builder_append(ctx, self->input, batch, NULL, batch->rows);
}

static gf_status evaluate(gf_ctx *ctx, whole_columns *self, gf_feeder *feeder, gf_block **out)
{
    const gf_plan *node = self->node;
    GF_AUTO gf_block *input = NULL;
    GF_AUTO gf_projection *projection = NULL;
    GF_AUTO gf_block_builder *output = NULL;
    gf_batch *everything = NULL;
    GF_TRY(gf_block_builder_finish(ctx, self->input, &input));
    GF_TRY(gf_feeder_view(ctx, feeder, input, 0, input->rows, &everything));
    GF_TRY(gf_projection_new(ctx, node->inputs[0]->schema, node->exprs, node->expr_count, &projection));
    GF_TRY(gf_block_builder_new(ctx, node->schema, &output));
    GF_TRY(
        gf_block_builder_append(ctx, output, gf_projection_apply(projection, everything), NULL, input->rows));
    return gf_block_builder_finish(ctx, output, out);
}

static gf_status release_rows(gf_ctx *ctx, gf_operator *base)
{
    GF_AUTO gf_feeder *feeder = NULL;
    GF_AUTO gf_block *result = NULL;
    GF_TRY(gf_feeder_new(ctx, &feeder));
    GF_TRY(evaluate(ctx, (whole_columns *)base, feeder, &result));
    return gf_feeder_push(ctx, feeder, result, 0, result->rows, base->next);
}

gf_status gf_whole_columns_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out)
{
    GF_AUTO whole_columns *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_whole_columns));
    *self = (whole_columns){{.push = hold_back, .end_task = release_rows}, node};
    GF_TRY(gf_block_builder_new(ctx, node->inputs[0]->schema, &self->input));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}
