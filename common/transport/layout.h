/* A block as a description and a list of flat buffers, and back. Storage is kept as it is. */
#pragma once

#include "column/block.h"
#include "transport.pb-c.h"

typedef struct {
    char *data;
    size_t bytes; /* never zero */
    size_t item_bytes;
} gf_span;

typedef struct {
    gf_span *items;
    size_t count;
} gf_spans;

/* The results live in `arena`, which also keeps the block's buffers alive. */
GF_CHECKED gf_status gf_layout_describe(gf_ctx *ctx, const gf_block *block, gf_arena *arena,
                                        Gf__BlockLayout **layout, gf_spans *spans);

/* Checks a description and makes a block for it. The caller fills `spans`, which live in `arena`, and then
 * calls gf_layout_finish. */
GF_CHECKED gf_status gf_layout_allocate(gf_ctx *ctx, const Gf__BlockLayout *layout, gf_arena *arena,
                                        gf_block **out, gf_spans *spans);
/* Checks the contents, and points long strings at their new bytes. */
GF_CHECKED gf_status gf_layout_finish(gf_ctx *ctx, const Gf__BlockLayout *layout, gf_block *block);
