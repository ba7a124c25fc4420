#include "operators/operators.h"
#include "pipeline/projection.h"

typedef struct {
    gf_operator base;
    gf_projection *projection;
} project;

static void destroy_project(void *object)
{
    gf_unref(((project *)object)->projection);
}

static gf_status push_project(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    return gf_operator_push(ctx, base->next, gf_projection_apply(((project *)base)->projection, batch));
}

gf_status gf_project_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out)
{
    GF_AUTO project *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_project));
    self->base.push = push_project;
    GF_TRY(gf_projection_new(ctx, node->inputs[0]->schema, node->exprs, node->expr_count, &self->projection));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}
