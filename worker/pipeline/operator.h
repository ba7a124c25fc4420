/* One step of a fused pipeline. A source pushes batches down a chain of operators to a sink.
 * Each thread has a chain of its own, which serves one task after another. */
#pragma once

#include "column/block.h"

/* What the operators of a chain know of its current task. */
typedef struct {
    uint64_t index;
    uint64_t expected_rows; /* that the source will give */
    uint64_t rows_written;
    bool satisfied; /* a limit has been reached, so more rows are wasted */
} gf_task;

typedef struct gf_operator gf_operator;

/* The first member of each operator's struct. All but `push` are optional. */
struct gf_operator {
    gf_status (*push)(gf_ctx *ctx, gf_operator *self, gf_batch *batch);
    /* Takes partial aggregates instead of rows. */
    gf_status (*merge)(gf_ctx *ctx, gf_operator *self, gf_batch *batch);
    /* The task has no more rows: pass on what was held back, and get ready for the next task. */
    gf_status (*end_task)(gf_ctx *ctx, gf_operator *self);
    /* For a sink that holds rows back across tasks. */
    gf_status (*end_stage)(gf_ctx *ctx, gf_operator *self);
    gf_operator *next;
    gf_task *task;
    uint64_t next_ordinal;
};

GF_CHECKED static inline gf_status gf_operator_push(gf_ctx *ctx, gf_operator *target, gf_batch *batch)
{
    if (batch->rows == 0)
        return GF_OK;
    GF_TRY(gf_ctx_check(ctx));
    batch->ordinal = target->next_ordinal;
    target->next_ordinal += batch->rows;
    return target->push(ctx, target, batch);
}
