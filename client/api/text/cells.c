#include "api/text/writers.h"
#include "functions/cast.h"

enum { BATCH_CELLS = 8192, MIN_BATCH_ROWS = 16, MIN_ROWS_PER_ENTRY = 4 };

size_t gf_cell_batch_rows(size_t width)
{
    return GF_MIN(GF_MAX(BATCH_CELLS / GF_MAX(width, 1), MIN_BATCH_ROWS), GF_BATCH_ROWS);
}

static void destroy_cells(void *object)
{
    gf_unref(((gf_cells *)object)->arena);
}

gf_status gf_cells_new(gf_ctx *ctx, const gf_block *block, gf_cells **out)
{
    GF_AUTO gf_cells *cells = NULL;
    GF_TRY(GF_NEW(ctx, &cells, destroy_cells));
    cells->block = block;
    GF_TRY(gf_arena_new(ctx, &cells->arena));
    GF_TRY(GF_ARENA_ZEROED(ctx, cells->arena, &cells->entry_texts, block->width));
    for (size_t i = 0; i < block->width; i++) {
        const gf_column *dictionary = block->columns[i]->dictionary;
        if (!dictionary || dictionary->rows * MIN_ROWS_PER_ENTRY > block->rows)
            continue;
        gf_vector entries = gf_column_vector(dictionary);
        GF_TRY(gf_vector_cast(ctx, &entries, dictionary->rows, dictionary->type, GF_TYPE(STRING),
                              cells->arena, &cells->entry_texts[i]));
    }
    *out = GF_MOVE(cells);
    return GF_OK;
}

gf_status gf_cells_read(gf_ctx *ctx, const gf_cells *cells, size_t first, size_t rows, gf_arena *scratch,
                        gf_vector **out)
{
    gf_vector *texts;
    GF_TRY(GF_ARENA(ctx, scratch, &texts, cells->block->width));
    for (size_t i = 0; i < cells->block->width; i++) {
        const gf_column *column = cells->block->columns[i];
        gf_vector values;
        GF_TRY(gf_column_read(ctx, column, first, rows, scratch, &values));
        if (cells->entry_texts[i].data) {
            GF_TRY(gf_vector_take(ctx, &cells->entry_texts[i], values.data, rows, scratch, &texts[i]));
        } else {
            GF_TRY(gf_vector_flatten(ctx, &values, rows, scratch, &values));
            GF_TRY(gf_vector_cast(ctx, &values, rows, column->type, GF_TYPE(STRING), scratch, &texts[i]));
        }
    }
    *out = texts;
    return GF_OK;
}
