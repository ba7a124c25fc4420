/* Orders rows by several keys. */
#pragma once

#include "column/column.h"
#include "plan/plan.h"

/* The row numbers in order. The sort is stable. */
GF_CHECKED gf_status gf_sort_rows(gf_ctx *ctx, const gf_vector *keys, const gf_sort_order *orders,
                                  size_t key_count, size_t rows, uint32_t **out);

/* Numbers that follow one key's order, with its direction and its nulls. They are coarser than the key:
 * rows with equal ranks may still differ. */
GF_CHECKED gf_status gf_sort_ranks(gf_ctx *ctx, const gf_vector *key, gf_sort_order order, size_t rows,
                                   gf_arena *scratch, const uint64_t **out);
