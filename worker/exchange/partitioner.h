/* The writing half of a shuffle: buffers rows and stores them as runs, grouped by partition. */
#pragma once

#include "store/store.h"

typedef struct gf_partitioner gf_partitioner;

/* Its partitions are numbered from `first_partition` within the share. */
GF_CHECKED gf_status gf_partitioner_new(gf_ctx *ctx, const gf_schema *schema, gf_share *share,
                                        size_t first_partition, size_t partition_count, gf_partitioner **out);
/* Sizes the buffer for the rows that are known to come. */
void gf_partitioner_expect(gf_partitioner *self, size_t rows);
/* Both add the rows at `picks`, or the first `count` if that is NULL. `partitions` has an entry for each of
 * them, counted from zero. */
GF_CHECKED gf_status gf_partitioner_add(gf_ctx *ctx, gf_partitioner *self, gf_batch *batch,
                                        const uint32_t *picks, size_t count, const uint16_t *partitions);
/* Partitions by the hash of the keys, which have the batch's rows. */
GF_CHECKED gf_status gf_partitioner_add_hashed(gf_ctx *ctx, gf_partitioner *self, gf_batch *batch,
                                               const uint32_t *picks, size_t count, const gf_vector *keys,
                                               size_t key_count);
GF_CHECKED gf_status gf_partitioner_flush(gf_ctx *ctx, gf_partitioner *self);
