/* A directly indexed cache in front of a key table.
 *
 * Where the keys are dictionary codes or integers of a small range, together they index an array of key
 * numbers, and only a combination's first row is hashed. The array adapts to the values that it sees and
 * trusts no statistics; other keys go to the table, once for each run of equal ones. One thread at a time. */
#pragma once

#include "keys/key_table.h"

typedef struct gf_key_index gf_key_index;

/* With `inserts`, unseen keys are added to the table; without, they get GF_NO_KEY. */
GF_CHECKED gf_status gf_key_index_new(gf_ctx *ctx, gf_key_table *table, bool inserts, gf_key_index **out);
GF_CHECKED gf_status gf_key_index_look_up(gf_ctx *ctx, gf_key_index *index, const gf_vector *keys,
                                          size_t rows, gf_arena *scratch, uint32_t *ids);
void gf_key_index_set_inserts(gf_key_index *index, bool inserts);
/* The size of the array that the keys call for, or SIZE_MAX if they cannot be indexed directly. */
size_t gf_key_index_cells(const gf_key_index *index);
