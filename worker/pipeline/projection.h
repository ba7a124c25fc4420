/* Expressions over a batch, presented as another batch whose columns are computed when asked for. */
#pragma once

#include "functions/evaluator.h"

typedef struct {
    gf_evaluator *evaluator;
    gf_batch *output;
    gf_vector *all; /* see gf_projection_load */
} gf_projection;

GF_CHECKED gf_status gf_projection_new(gf_ctx *ctx, const gf_schema *input, gf_expr *const *exprs,
                                       size_t count, gf_projection **out);
/* Valid while `input` keeps its rows. */
gf_batch *gf_projection_apply(gf_projection *projection, gf_batch *input);
/* Applies it, and computes every column into `all`. */
GF_CHECKED gf_status gf_projection_load(gf_ctx *ctx, gf_projection *projection, gf_batch *input);
