/* Numbers distinct keys densely from zero. Null is a value like any other. Group-by, join, count distinct
 * and dictionary building all stand on it. */
#pragma once

#include "column/builder.h"

#define GF_NO_KEY ((uint32_t)INT32_MAX)

typedef struct {
    size_t key_count;
    size_t count;      /* of distinct keys */
    gf_builder **keys; /* row i is key number i */
    uint64_t *slots;   /* open addressing: the hash's high half, then the number plus one */
    unsigned slot_bits;
} gf_key_table;

GF_CHECKED gf_status gf_key_table_new(gf_ctx *ctx, const gf_type *types, size_t key_count,
                                      gf_key_table **out);
/* Makes room for this many keys in all, sparing repeated growth. */
GF_CHECKED gf_status gf_key_table_expect(gf_ctx *ctx, gf_key_table *table, size_t count);

/* Both take at most GF_BATCH_ROWS rows and write each row's number to `ids`. */
GF_CHECKED gf_status gf_key_table_insert(gf_ctx *ctx, gf_key_table *table, const gf_vector *keys, size_t rows,
                                         gf_arena *scratch, uint32_t *ids);
/* Absent keys get GF_NO_KEY. Safe from several threads. */
GF_CHECKED gf_status gf_key_table_find(gf_ctx *ctx, const gf_key_table *table, const gf_vector *keys,
                                       size_t rows, gf_arena *scratch, uint32_t *ids);
