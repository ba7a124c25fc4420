#include "operators/operators.h"

typedef struct {
    gf_operator base;
    uint64_t limit, passed;
    gf_batch *output;
} limiter;

static void destroy_limiter(void *object)
{
    gf_unref(((limiter *)object)->output);
}

/* A vector does not know its length, so the first rows of one are the vector itself. */
static gf_status load_prefix(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    return gf_batch_column(ctx, batch->source, column, out);
}

static gf_status push_limit(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    limiter *self = (limiter *)base;
    self->output->source = batch;
    gf_batch_begin(self->output, GF_MIN(batch->rows, self->limit - self->passed));
    self->passed += self->output->rows;
    GF_TRY(gf_operator_push(ctx, base->next, self->output));
    /* Not sooner: the steps after this one would stop short of these last rows. */
    base->task->satisfied |= self->passed == self->limit;
    return GF_OK;
}

static gf_status restart(gf_ctx *ctx, gf_operator *base)
{
    (void)ctx;
    ((limiter *)base)->passed = 0;
    return GF_OK;
}

gf_status gf_limit_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out)
{
    GF_AUTO limiter *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_limiter));
    *self = (limiter){{.push = push_limit, .end_task = restart}, node->limit};
    GF_TRY(gf_batch_new(ctx, node->schema->width, load_prefix, NULL, &self->output));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}
