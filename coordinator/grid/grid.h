/* A frame as the coordinator knows it: row bands by column groups, with a block on some worker in each
 * cell. Immutable once shared. */
#pragma once

#include "column/schema.h"
#include "column/statistics.h"
#include "plan/expr.h"
#include "transport/endpoint.h"

/* The blocks that one stage left on the workers. They are dropped with the last reference. */
typedef struct {
    uint64_t id;
    gf_endpoint *endpoint;
    size_t worker_count;
    gf_arena *arena; /* holds its cells' statistics */
} gf_dataset;

typedef struct {
    gf_node owner;
    uint64_t block;     /* within the group's dataset */
    uint64_t first_row; /* of the band within the block, which slices share */
    uint64_t bytes;
    const gf_statistics *statistics; /* per column of the whole block, or NULL */
} gf_cell;

typedef struct {
    gf_dataset *dataset;
    gf_cell *cells; /* one a band */
} gf_column_group;

typedef struct {
    size_t group;
    size_t index; /* within the group's blocks */
} gf_column_place;

typedef struct {
    gf_schema *schema;
    gf_column_place *places; /* one a column */
    size_t band_count, group_count;
    uint64_t *band_rows;
    gf_column_group *groups;
    /* Columns such that rows which agree on them are in the same band, or NULL. */
    gf_schema *partition_keys;
} gf_grid;

uint64_t gf_grid_rows(const gf_grid *grid);

GF_CHECKED gf_status gf_dataset_new(gf_ctx *ctx, gf_endpoint *endpoint, size_t worker_count, uint64_t id,
                                    gf_dataset **out);
/* Drops it on the workers now, which cancels a stage that is still writing it. */
void gf_dataset_drop(const gf_dataset *dataset);

/* One group with the schema's columns in order. The caller fills in the row counts and the cells. */
GF_CHECKED gf_status gf_grid_of_dataset(gf_ctx *ctx, const gf_schema *schema, size_t band_count,
                                        gf_dataset *dataset, gf_grid **out);

/* Where a column of a composed grid comes from. */
typedef struct {
    const gf_grid *grid;
    size_t column;
} gf_column_origin;

/* A grid that shares the blocks of others, which all have the bands of `model`. */
GF_CHECKED gf_status gf_grid_compose(gf_ctx *ctx, const gf_grid *model, const gf_schema *schema,
                                     const gf_column_origin *origins, gf_grid **out);
/* The rows from `first` on, sharing the blocks. Both numbers must be within the grid. */
GF_CHECKED gf_status gf_grid_slice(gf_ctx *ctx, const gf_grid *grid, uint64_t first, uint64_t rows,
                                   gf_grid **out);
/* Without the bands whose statistics rule the predicate out. */
GF_CHECKED gf_status gf_grid_prune(gf_ctx *ctx, const gf_grid *grid, const gf_expr *predicate, gf_grid **out);
/* A grid of one band, cut into the bands of `model`. */
GF_CHECKED gf_status gf_grid_recut(gf_ctx *ctx, const gf_grid *grid, const gf_grid *model, gf_grid **out);

uint64_t gf_grid_bytes(const gf_grid *grid);
/* Of the whole block that holds this band of the column, or NULL. */
const gf_statistics *gf_grid_statistics(const gf_grid *grid, size_t band, size_t column);
/* Whether every block has been compacted and has statistics. */
bool gf_grid_is_persisted(const gf_grid *grid);
/* The worker that holds most of a band. */
gf_node gf_grid_band_owner(const gf_grid *grid, size_t band);
/* Describes a band to a worker. */
GF_CHECKED gf_status gf_grid_piece(gf_ctx *ctx, const gf_grid *grid, size_t band, gf_arena *arena,
                                   Gf__Piece **out);
/* Describes `count` bands from `first` on. */
GF_CHECKED gf_status gf_grid_input(gf_ctx *ctx, const gf_grid *grid, size_t first, size_t count,
                                   gf_arena *arena, Gf__Input **out);
