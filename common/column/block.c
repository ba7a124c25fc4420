#include "column/block.h"

static void destroy_block(void *object)
{
    gf_block *block = object;
    gf_unref_all(block->columns, block->width);
}

gf_status gf_block_new(gf_ctx *ctx, size_t rows, size_t width, gf_block **out)
{
    GF_AUTO gf_block *block = NULL;
    GF_TRY(GF_NEW(ctx, &block, destroy_block));
    *block = (gf_block){.rows = rows, .width = width};
    GF_TRY(GF_ZEROED(ctx, &block->columns, width));
    *out = GF_MOVE(block);
    return GF_OK;
}

gf_status gf_block_slice(gf_ctx *ctx, const gf_block *block, size_t first, size_t rows, gf_block **out)
{
    GF_AUTO gf_block *slice = NULL;
    GF_TRY(gf_block_new(ctx, rows, block->width, &slice));
    for (size_t i = 0; i < block->width; i++)
        GF_TRY(gf_column_slice(ctx, block->columns[i], first, rows, &slice->columns[i]));
    *out = GF_MOVE(slice);
    return GF_OK;
}

gf_status gf_block_take(gf_ctx *ctx, const gf_block *block, const uint32_t *picks, size_t count,
                        gf_block **out)
{
    GF_AUTO gf_block *taken = NULL;
    GF_TRY(gf_block_new(ctx, count, block->width, &taken));
    for (size_t i = 0; i < block->width; i++)
        GF_TRY(gf_column_take(ctx, block->columns[i], picks, count, &taken->columns[i]));
    *out = GF_MOVE(taken);
    return GF_OK;
}

size_t gf_block_bytes(const gf_block *block)
{
    size_t bytes = 0;
    for (size_t i = 0; i < block->width; i++)
        bytes += gf_column_bytes(block->columns[i]);
    return bytes;
}

static void destroy_block_builder(void *object)
{
    gf_block_builder *builder = object;
    gf_unref_all(builder->columns, builder->width);
}

/* Takes the types from whichever of `schema` and `model` is given. */
static gf_status new_block_builder(gf_ctx *ctx, const gf_schema *schema, const gf_block *model,
                                   gf_block_builder **out)
{
    GF_AUTO gf_block_builder *builder = NULL;
    GF_TRY(GF_NEW(ctx, &builder, destroy_block_builder));
    builder->width = model ? model->width : schema->width;
    GF_TRY(GF_ZEROED(ctx, &builder->columns, builder->width));
    for (size_t i = 0; i < builder->width; i++)
        GF_TRY(gf_builder_new(ctx, model ? model->columns[i]->type : schema->fields[i].type,
                              &builder->columns[i]));
    *out = GF_MOVE(builder);
    return GF_OK;
}

gf_status gf_block_builder_new(gf_ctx *ctx, const gf_schema *schema, gf_block_builder **out)
{
    return new_block_builder(ctx, schema, NULL, out);
}

gf_status gf_block_builder_like(gf_ctx *ctx, const gf_block *model, gf_block_builder **out)
{
    return new_block_builder(ctx, NULL, model, out);
}

void gf_block_builder_expect(gf_block_builder *builder, size_t rows)
{
    for (size_t i = 0; i < builder->width; i++)
        builder->columns[i]->expected_rows = rows;
}

static gf_status count_rows(gf_ctx *ctx, gf_block_builder *builder, size_t added)
{
    if (builder->rows + added > GF_MAX_BLOCK_ROWS)
        return gf_fail(ctx, GF_UNSUPPORTED, "more than %zu rows would have to be in one block",
                       GF_MAX_BLOCK_ROWS);
    builder->rows += added;
    return GF_OK;
}

gf_status gf_block_builder_append(gf_ctx *ctx, gf_block_builder *builder, gf_batch *batch,
                                  const uint32_t *picks, size_t count)
{
    GF_TRY(count_rows(ctx, builder, count));
    for (size_t i = 0; i < builder->width && count > 0; i++) {
        gf_vector vector;
        GF_TRY(gf_batch_column(ctx, batch, i, &vector));
        GF_TRY(gf_builder_append(ctx, builder->columns[i], &vector, picks, count));
    }
    return GF_OK;
}

gf_status gf_block_builder_append_block(gf_ctx *ctx, gf_block_builder *builder, const gf_block *block,
                                        size_t first, size_t rows)
{
    GF_TRY(count_rows(ctx, builder, rows));
    for (size_t i = 0; i < builder->width; i++)
        GF_TRY(gf_builder_append_column(ctx, builder->columns[i], block->columns[i], first, rows));
    return GF_OK;
}

gf_status gf_block_builder_finish(gf_ctx *ctx, gf_block_builder *builder, gf_block **out)
{
    GF_AUTO gf_block *block = NULL;
    GF_TRY(gf_block_new(ctx, builder->rows, builder->width, &block));
    for (size_t i = 0; i < builder->width; i++)
        GF_TRY(gf_builder_finish(ctx, builder->columns[i], &block->columns[i]));
    builder->rows = 0;
    *out = GF_MOVE(block);
    return GF_OK;
}
