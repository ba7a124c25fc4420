/* The values of one selection (a quantile or a distinct count), for groups numbered from zero. */
#pragma once

#include "aggregate/layout.h"

typedef struct gf_selection gf_selection;

GF_CHECKED gf_status gf_selection_new(gf_ctx *ctx, const gf_reduction *reduction, size_t expected_rows,
                                      gf_selection **out);
/* `weights` says how many rows each value stands for; NULL means one. */
GF_CHECKED gf_status gf_selection_add(gf_ctx *ctx, gf_selection *selection, const gf_vector *values,
                                      const uint64_t *weights, const uint32_t *groups, size_t rows,
                                      gf_arena *scratch);
/* Must come between the last addition and the first result. */
GF_CHECKED gf_status gf_selection_settle(gf_ctx *ctx, gf_selection *selection, size_t group_count);
GF_CHECKED gf_status gf_selection_finish(gf_ctx *ctx, gf_selection *selection, size_t first, size_t count,
                                         gf_arena *scratch, gf_vector *out);
