/* Frames as text. Every format spells a value as a cast to string does. */
#pragma once

#include "api/session.h"
#include "base/atomic_file.h"

/* One of the two. */
typedef struct {
    FILE *stream;
    gf_atomic_file *file;
} gf_sink;

GF_CHECKED gf_status gf_sink_write(gf_ctx *ctx, const gf_sink *sink, const void *bytes, size_t length);

/* How many rows to turn into text at a time, so that the text of a wide frame stays in the cache. */
size_t gf_cell_batch_rows(size_t width);
/* A block that is being turned into text. Several threads may read it at once. */
typedef struct {
    const gf_block *block;
    gf_vector
        *entry_texts; /* per column, its dictionary as strings; `data` is NULL where that would not pay */
    gf_arena *arena;
} gf_cells;

/* Borrows the block. */
GF_CHECKED gf_status gf_cells_new(gf_ctx *ctx, const gf_block *block, gf_cells **out);
/* Some rows of each column, as flat vectors of strings in `scratch`. */
GF_CHECKED gf_status gf_cells_read(gf_ctx *ctx, const gf_cells *cells, size_t first, size_t rows,
                                   gf_arena *scratch, gf_vector **out);

/* The text of a cell, or NULL for a null. */
static inline const gf_string *gf_cell_text(const gf_vector *cells, size_t row)
{
    return cells->valid && !cells->valid[row] ? NULL : (const gf_string *)cells->data + row;
}

/* CSV or JSON, written as it is computed. */
GF_CHECKED gf_status gf_write_records(gf_ctx *ctx, gf_session *session, const gf_plan *plan, gf_format format,
                                      const gf_sink *sink);
/* `max_rows` is not zero. Only the rows shown are kept. */
GF_CHECKED gf_status gf_write_table(gf_ctx *ctx, gf_session *session, const gf_plan *plan, uint64_t max_rows,
                                    const gf_sink *sink);
