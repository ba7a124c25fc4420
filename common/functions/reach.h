/* Works out which rows reach each argument of a conditional function, from the arguments before it. */
#pragma once

#include "functions/function.h"

typedef struct {
    gf_reach reach;
    gf_cpu cpu;
    size_t rows;
    uint8_t *pending; /* rows whose result is not settled yet */
    uint8_t *taken;   /* rows that the latest argument settled */
    bool any_pending;
} gf_reach_walk;

/* The first argument is reached by `needed`, where NULL means all rows. */
GF_CHECKED gf_status gf_reach_begin(gf_ctx *ctx, const gf_expr *call, size_t rows, const uint8_t *needed,
                                    gf_arena *scratch, gf_reach_walk *out);
/* The rows that reach argument `index` (1, 2, ... in turn), or NULL if none do. Valid until the next call. */
const uint8_t *gf_reach_next(gf_reach_walk *walk, size_t index, const gf_vector *previous);
