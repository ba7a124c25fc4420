/* Hashes of rows' key values: the same on every worker, however the values are stored.
 * Partitioning uses the low half and hash tables the high half, so that they are independent. */
#pragma once

#include "column/column.h"

GF_CHECKED gf_status gf_keys_take(gf_ctx *ctx, const gf_vector *keys, size_t key_count, const uint32_t *picks,
                                  size_t count, gf_arena *scratch, gf_vector **out);
/* Puts keys in the form that hashing and comparing expect: flat unless they are strings, and with one
 * zero and one NaN. */
GF_CHECKED gf_status gf_keys_normalize(gf_ctx *ctx, const gf_vector *keys, size_t key_count, size_t rows,
                                       gf_arena *scratch, gf_vector **out);
/* For normalized keys. */
GF_CHECKED gf_status gf_keys_hash(gf_ctx *ctx, const gf_vector *keys, size_t key_count, size_t rows,
                                  gf_arena *scratch, uint64_t **out);
