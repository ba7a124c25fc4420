/* The blocks that a worker holds, by dataset. Safe from several threads. */
#pragma once

#include "base/lock.h"

#include "transport/endpoint.h"

/* A block of a frame, or a run of a shuffle: rows grouped by partition. */
typedef struct {
    gf_block *block;
    uint64_t task;
    uint32_t *offsets; /* of a run: where each partition starts, and the last one ends */
    size_t first_partition, partition_count;
    gf_arena *notes; /* holds `statistics` */
    Gf__ColumnStatistics **statistics;
} gf_stored_block;

/* One worker's share of a dataset. It is filled by one stage, and read only after that has ended. */
typedef struct gf_share {
    uint64_t dataset;
    atomic_uint abandoned; /* set once nobody wants more of it */
    pthread_mutex_t lock;
    size_t count;
    gf_stored_block *blocks;
    void *file_writer; /* of a dataset that stands for a file being written */
    struct gf_share *next;
} gf_share;

typedef struct gf_store gf_store;

GF_CHECKED gf_status gf_store_new(gf_ctx *ctx, gf_store **out);
/* Finds the share, or makes an empty one. */
GF_CHECKED gf_status gf_store_open(gf_ctx *ctx, gf_store *store, uint64_t dataset, gf_share **out);
GF_CHECKED gf_status gf_store_find(gf_ctx *ctx, gf_store *store, uint64_t dataset, gf_share **out);
void gf_store_drop(gf_store *store, uint64_t dataset);
void gf_store_drop_all(gf_store *store);

/* Takes its own references to what `block` holds. Its number is the count of those before it. */
GF_CHECKED gf_status gf_share_add(gf_ctx *ctx, gf_share *share, const gf_stored_block *block);

typedef gf_status (*gf_rows_visitor)(gf_ctx *ctx, void *user, const gf_block *block, size_t first,
                                     size_t rows);

/* Calls `visit` with each run's rows of a range of partitions, where it has any. */
GF_CHECKED gf_status gf_store_visit_partitions(gf_ctx *ctx, gf_store *store, const Gf__Part *part,
                                               gf_rows_visitor visit, void *user);
/* A part as one block, or NULL if it is a range of partitions without rows. */
GF_CHECKED gf_status gf_store_read(gf_ctx *ctx, gf_store *store, const Gf__Part *part, gf_block **out);
