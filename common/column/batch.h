/* Up to GF_BATCH_ROWS rows on their way through a pipeline.
 *
 * Columns are produced only when someone asks. That is how late decoding works: a column that no
 * surviving row needs is never decompressed, gathered or computed. */
#pragma once

#include "column/column.h"

typedef struct gf_batch gf_batch;

/* Produces one column of the current rows, in batch->scratch or in memory that outlives them. */
typedef gf_status (*gf_column_loader)(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out);

struct gf_batch {
    size_t rows, width;
    uint64_t ordinal; /* of the first row; ordinals rise in the frame's row order, with gaps between bands */
    gf_arena *scratch;
    gf_column_loader load;
    void *source; /* for `load` */
    gf_vector *columns;
    uint64_t *loaded_in; /* per column, the generation that `columns` holds */
    uint64_t generation;
};

GF_CHECKED gf_status gf_batch_new(gf_ctx *ctx, size_t width, gf_column_loader load, void *source,
                                  gf_batch **out);
/* Moves on to new rows: forgets the loaded columns and resets `scratch`. */
void gf_batch_begin(gf_batch *batch, size_t rows);

GF_CHECKED static inline gf_status gf_batch_column(gf_ctx *ctx, gf_batch *batch, size_t column,
                                                   gf_vector *out)
{
    if (batch->loaded_in[column] != batch->generation) {
        GF_TRY(batch->load(ctx, batch, column, &batch->columns[column]));
        batch->loaded_in[column] = batch->generation;
    }
    *out = batch->columns[column];
    return GF_OK;
}

/* Loads the first `count` columns into batch->columns. */
GF_CHECKED gf_status gf_batch_load(gf_ctx *ctx, gf_batch *batch, size_t count);
/* Flattens the column in the batch, so that several readers share the work. */
GF_CHECKED gf_status gf_batch_flat_column(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out);
