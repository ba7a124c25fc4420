/* Finds rows' places among sorted splitters, for a range shuffle. One thread at a time. */
#pragma once

#include "column/block.h"
#include "plan/plan.h"

typedef struct gf_splitters gf_splitters;

/* The block has a column for each key and fewer than 65,536 rows. It and `orders` must outlive the result. */
GF_CHECKED gf_status gf_splitters_new(gf_ctx *ctx, const gf_block *block, const gf_sort_order *orders,
                                      gf_splitters **out);
/* For each row, how many splitters come before it. Later keys are loaded only if earlier ones tie. */
GF_CHECKED gf_status gf_splitters_place(gf_ctx *ctx, const gf_splitters *self, gf_batch *keys,
                                        uint16_t *places);
