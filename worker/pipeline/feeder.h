/* Presents stored rows as batches. */
#pragma once

#include "pipeline/operator.h"

typedef struct gf_feeder gf_feeder;

GF_CHECKED gf_status gf_feeder_new(gf_ctx *ctx, gf_feeder **out);
/* Any number of rows as one batch, borrowed until the next call. */
GF_CHECKED gf_status gf_feeder_view(gf_ctx *ctx, gf_feeder *feeder, const gf_block *block, size_t first,
                                    size_t rows, gf_batch **out);
/* Pushes the rows, a batch at a time, until the task is satisfied. */
GF_CHECKED gf_status gf_feeder_push(gf_ctx *ctx, gf_feeder *feeder, const gf_block *block, size_t first,
                                    size_t rows, gf_operator *target);
