#include "api/text/writers.h"
#include "functions/cast.h"

enum { BATCH_CELLS = 8192, MIN_BATCH_ROWS = 16 };

size_t gf_cell_batch_rows(size_t width)
{
    return GF_MIN(GF_MAX(BATCH_CELLS / GF_MAX(width, 1), MIN_BATCH_ROWS), GF_BATCH_ROWS);
}

gf_status gf_cells_read(gf_ctx *ctx, const gf_block *block, size_t first, size_t rows, gf_arena *scratch,
                        gf_vector **out)
{
    gf_vector *cells;
    GF_TRY(GF_ARENA(ctx, scratch, &cells, block->width));
    for (size_t i = 0; i < block->width; i++) {
        const gf_column *column = block->columns[i];
        gf_vector values;
        GF_TRY(gf_column_read(ctx, column, first, rows, scratch, &values));
        GF_TRY(gf_vector_flatten(ctx, &values, rows, scratch, &values));
        GF_TRY(gf_vector_cast(ctx, &values, rows, column->type, GF_TYPE(STRING), scratch, &cells[i]));
    }
    *out = cells;
    return GF_OK;
}
