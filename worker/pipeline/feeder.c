#include "pipeline/feeder.h"

struct gf_feeder {
    gf_batch *batch;
    const gf_block *block;
    size_t first;
};

static void destroy_feeder(void *object)
{
    gf_unref(((gf_feeder *)object)->batch);
}

gf_status gf_feeder_new(gf_ctx *ctx, gf_feeder **out)
{
    return GF_NEW(ctx, out, destroy_feeder);
}

static gf_status load_stored(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    const gf_feeder *feeder = batch->source;
    return gf_column_read(ctx, feeder->block->columns[column], feeder->first, batch->rows, batch->scratch,
                          out);
}

gf_status gf_feeder_view(gf_ctx *ctx, gf_feeder *feeder, const gf_block *block, size_t first, size_t rows,
                         gf_batch **out)
{
    if (!feeder->batch || feeder->batch->width != block->width) {
        gf_clear(&feeder->batch);
        GF_TRY(gf_batch_new(ctx, block->width, load_stored, feeder, &feeder->batch));
    }
    feeder->block = block;
    feeder->first = first;
    gf_batch_begin(feeder->batch, rows);
    *out = feeder->batch;
    return GF_OK;
}

gf_status gf_feeder_push(gf_ctx *ctx, gf_feeder *feeder, const gf_block *block, size_t first, size_t rows,
                         gf_operator *target)
{
    for (size_t done = 0; done < rows && !target->task->satisfied; done += GF_BATCH_ROWS) {
        gf_batch *batch = NULL;
        GF_TRY(gf_feeder_view(ctx, feeder, block, first + done, GF_MIN(rows - done, GF_BATCH_ROWS), &batch));
        GF_TRY(gf_operator_push(ctx, target, batch));
    }
    return GF_OK;
}
