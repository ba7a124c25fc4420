/* Runs bound expressions over batches. One thread at a time.
 *
 * A subtree that is shared between expressions runs once a batch. A subtree over one dictionary-coded
 * column runs once a dictionary, and its result keeps the codes. */
#pragma once

#include "column/batch.h"
#include "plan/expr.h"

typedef struct gf_evaluator gf_evaluator;

GF_CHECKED gf_status gf_evaluator_new(gf_ctx *ctx, const gf_schema *input, gf_expr *const *exprs,
                                      size_t count, gf_evaluator **out);
/* Moves on to the batch's current rows, ending the life of earlier results. A batch may exceed
 * GF_BATCH_ROWS; for whole-column functions it holds the whole frame. */
void gf_evaluator_begin(gf_evaluator *evaluator, gf_batch *batch);
/* Evaluates one expression, loading only the columns that it needs. The result may be dictionary-coded.
 * Rows outside `needed` (NULL means all) cannot fail, and may hold anything. */
GF_CHECKED gf_status gf_evaluate(gf_ctx *ctx, gf_evaluator *evaluator, size_t index, const uint8_t *needed,
                                 gf_vector *out);

/* The literal that a bound, elementwise expression without columns comes to. */
GF_CHECKED gf_status gf_expr_fold(gf_ctx *ctx, const gf_expr *expr, gf_expr **out);
