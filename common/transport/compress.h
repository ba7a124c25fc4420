/* zstd over byte planes: the first bytes of all items, then the second bytes, and so on. Neighbouring numbers
 * mostly differ in their low bytes, so this is both smaller and faster than zstd on the items themselves. */
#pragma once

#include "transport/layout.h"

/* For one thread. */
typedef struct gf_compressor gf_compressor;

GF_CHECKED gf_status gf_compressor_new(gf_ctx *ctx, gf_compressor **out);
/* Points `span` at a smaller copy in `arena`, or leaves it alone if that would save little. */
GF_CHECKED gf_status gf_compress(gf_ctx *ctx, gf_compressor *compressor, gf_arena *arena, gf_span *span);
/* Fills `into` exactly. */
GF_CHECKED gf_status gf_decompress(gf_ctx *ctx, const void *compressed, size_t bytes, gf_span into);
