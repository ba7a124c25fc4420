/* Columns of equal length: the unit that workers store and exchange. Immutable once shared. */
#pragma once

#include "column/batch.h"
#include "column/builder.h"
#include "column/schema.h"

/* Rows within a block are numbered with 32 bits. */
#define GF_MAX_BLOCK_ROWS ((size_t)INT32_MAX)

typedef struct {
    size_t rows, width;
    gf_column **columns;
} gf_block;

/* The columns start as NULL; the block owns what is stored in them. */
GF_CHECKED gf_status gf_block_new(gf_ctx *ctx, size_t rows, size_t width, gf_block **out);
GF_CHECKED gf_status gf_block_slice(gf_ctx *ctx, const gf_block *block, size_t first, size_t rows,
                                    gf_block **out);
GF_CHECKED gf_status gf_block_take(gf_ctx *ctx, const gf_block *block, const uint32_t *picks, size_t count,
                                   gf_block **out);
size_t gf_block_bytes(const gf_block *block);

typedef struct {
    size_t rows, width;
    gf_builder **columns;
} gf_block_builder;

GF_CHECKED gf_status gf_block_builder_new(gf_ctx *ctx, const gf_schema *schema, gf_block_builder **out);
GF_CHECKED gf_status gf_block_builder_like(gf_ctx *ctx, const gf_block *model, gf_block_builder **out);
/* Sizes the next block's buffers at once, sparing the copies that growth makes. */
void gf_block_builder_expect(gf_block_builder *builder, size_t rows);
/* Appends the rows at `picks`, or the first `count` if that is NULL. */
GF_CHECKED gf_status gf_block_builder_append(gf_ctx *ctx, gf_block_builder *builder, gf_batch *batch,
                                             const uint32_t *picks, size_t count);
GF_CHECKED gf_status gf_block_builder_append_block(gf_ctx *ctx, gf_block_builder *builder,
                                                   const gf_block *block, size_t first, size_t rows);
/* Hands the rows over and leaves the builder empty. */
GF_CHECKED gf_status gf_block_builder_finish(gf_ctx *ctx, gf_block_builder *builder, gf_block **out);
