/* A frame as the coordinator knows it: row bands by column groups, with a block on some worker in each
 * cell. Immutable once shared. */
#pragma once

#include "column/schema.h"
#include "column/statistics.h"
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
