#include "column/batch.h"

static void destroy_batch(void *object)
{
    gf_batch *batch = object;
    gf_unref(batch->scratch);
    gf_unref(batch->columns);
    gf_unref(batch->loaded_in);
}

gf_status gf_batch_new(gf_ctx *ctx, size_t width, gf_column_loader load, void *source, gf_batch **out)
{
    GF_AUTO gf_batch *batch = NULL;
    GF_TRY(GF_NEW(ctx, &batch, destroy_batch));
    *batch = (gf_batch){.width = width, .load = load, .source = source, .generation = 1};
    GF_TRY(gf_arena_new(ctx, &batch->scratch));
    GF_TRY(GF_ARRAY(ctx, &batch->columns, width));
    GF_TRY(GF_ZEROED(ctx, &batch->loaded_in, width));
    *out = GF_MOVE(batch);
    return GF_OK;
}

void gf_batch_begin(gf_batch *batch, size_t rows)
{
    batch->rows = rows;
    batch->generation++;
    gf_arena_reset(batch->scratch);
}

gf_status gf_batch_load(gf_ctx *ctx, gf_batch *batch, size_t count)
{
    gf_vector loaded;
    for (size_t i = 0; i < count; i++)
        GF_TRY(gf_batch_column(ctx, batch, i, &loaded));
    return GF_OK;
}

gf_status gf_batch_flat_column(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    GF_TRY(gf_batch_column(ctx, batch, column, out));
    GF_TRY(gf_vector_flatten(ctx, out, batch->rows, batch->scratch, out));
    batch->columns[column] = *out;
    return GF_OK;
}
