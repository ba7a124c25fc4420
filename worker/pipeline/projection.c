#include "pipeline/projection.h"

static void destroy_projection(void *object)
{
    gf_projection *self = object;
    gf_unref(self->evaluator);
    gf_unref(self->output);
}

static gf_status load_computed(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    return gf_evaluate(ctx, batch->source, column, NULL, out);
}

gf_status gf_projection_new(gf_ctx *ctx, const gf_schema *input, gf_expr *const *exprs, size_t count,
                            gf_projection **out)
{
    GF_AUTO gf_projection *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_projection));
    GF_TRY(gf_evaluator_new(ctx, input, exprs, count, &self->evaluator));
    GF_TRY(gf_batch_new(ctx, count, load_computed, self->evaluator, &self->output));
    self->all = self->output->columns;
    *out = GF_MOVE(self);
    return GF_OK;
}

gf_batch *gf_projection_apply(gf_projection *projection, gf_batch *input)
{
    gf_evaluator_begin(projection->evaluator, input);
    gf_batch_begin(projection->output, input->rows);
    return projection->output;
}

gf_status gf_projection_load(gf_ctx *ctx, gf_projection *projection, gf_batch *input)
{
    return gf_batch_load(ctx, gf_projection_apply(projection, input), projection->output->width);
}
