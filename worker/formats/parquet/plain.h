/* Turns PLAIN-encoded values into the kind that their column's type uses. */
#pragma once

#include "base/arena.h"
#include "formats/parquet/rle.h"
#include "formats/parquet/schema.h"

typedef struct {
    const gf_parquet_column *column;
    gf_bytes rest; /* followed by PARQUET_PADDING_BYTES */
    gf_rle flags;  /* for booleans */
} gf_parquet_plain;

static inline gf_parquet_plain gf_parquet_plain_open(const gf_parquet_column *column, gf_bytes bytes)
{
    return (gf_parquet_plain){column, bytes, gf_rle_open_bits(bytes)};
}

/* The values are aligned and have slack. They lie in `scratch` or in the input; long strings point into it.
 */
GF_CHECKED gf_status gf_parquet_plain_read(gf_ctx *ctx, gf_parquet_plain *plain, size_t count,
                                           gf_arena *scratch, const void **out);
GF_CHECKED gf_status gf_parquet_plain_skip(gf_ctx *ctx, gf_parquet_plain *plain, size_t count);
/* An upper bound on the values that are left. */
size_t gf_parquet_plain_capacity(const gf_parquet_plain *plain);

#define gf_parquet_fail_short_page(ctx) \
    gf_fail(ctx, GF_CORRUPT, "a page holds fewer values than its header says")
