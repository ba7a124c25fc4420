#include "transport/compress.h"

#include <zstd.h>
#include <zstd_errors.h>

/* Higher levels are slower than a cluster's network; lower ones gain little speed. */
enum { ZSTD_LEVEL = 1 };

struct gf_compressor {
    ZSTD_CCtx *zstd;
    char *planes, *output;
};

GF_INLINE void transpose(const char *restrict in, size_t rows, size_t columns, char *restrict out)
{
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            out[column * rows + row] = in[row * columns + column];
}

GF_INLINE void interleave(const char *restrict planes, size_t count, size_t width, char *restrict items)
{
    for (size_t item = 0; item < count; item++)
        for (size_t plane = 0; plane < width; plane++)
            items[item * width + plane] = planes[plane * count + item];
}

/* A constant width lets the compiler vectorise the loops. */
#define WITH_CONSTANT_WIDTH(function, in, span, out) \
    do { \
        if ((span).item_bytes == 2) \
            function(in, (span).bytes / 2, 2, out); \
        else if ((span).item_bytes == 4) \
            function(in, (span).bytes / 4, 4, out); \
        else if ((span).item_bytes == 8) \
            function(in, (span).bytes / 8, 8, out); \
        else \
            function(in, (span).bytes / sizeof(gf_string), sizeof(gf_string), out); \
    } while (0)

static void destroy_compressor(void *object)
{
    gf_compressor *compressor = object;
    ZSTD_freeCCtx(compressor->zstd);
    gf_unref(compressor->planes);
    gf_unref(compressor->output);
}

gf_status gf_compressor_new(gf_ctx *ctx, gf_compressor **out)
{
    GF_AUTO gf_compressor *compressor = NULL;
    GF_TRY(GF_NEW(ctx, &compressor, destroy_compressor));
    compressor->zstd = ZSTD_createCCtx();
    if (!compressor->zstd)
        return gf_fail(ctx, GF_NO_MEMORY, "out of memory while compressing a block");
    *out = GF_MOVE(compressor);
    return GF_OK;
}

gf_status gf_compress(gf_ctx *ctx, gf_compressor *compressor, gf_arena *arena, gf_span *span)
{
    const char *input = span->data;
    if (span->item_bytes > 1) {
        GF_TRY(GF_RESERVE(ctx, &compressor->planes, span->bytes));
        WITH_CONSTANT_WIDTH(transpose, span->data, *span, compressor->planes);
        input = compressor->planes;
    }
    size_t worthwhile = span->bytes / 8 * 7;
    GF_TRY(GF_RESERVE(ctx, &compressor->output, span->bytes));
    size_t bytes =
        ZSTD_compressCCtx(compressor->zstd, compressor->output, worthwhile, input, span->bytes, ZSTD_LEVEL);
    if (ZSTD_getErrorCode(bytes) == ZSTD_error_dstSize_tooSmall)
        return GF_OK;
    if (ZSTD_isError(bytes))
        return gf_fail(ctx, GF_NO_MEMORY, "cannot compress a block: %s", ZSTD_getErrorName(bytes));

    GF_TRY(gf_arena_bytes(ctx, arena, bytes, &span->data));
    memcpy(span->data, compressor->output, bytes);
    span->bytes = bytes;
    return GF_OK;
}

gf_status gf_decompress(gf_ctx *ctx, const void *compressed, size_t bytes, gf_span into)
{
    GF_AUTO char *planes = NULL;
    if (into.item_bytes > 1)
        GF_TRY(GF_ARRAY(ctx, &planes, into.bytes));
    size_t produced = ZSTD_decompress(planes ? planes : into.data, into.bytes, compressed, bytes);
    if (ZSTD_getErrorCode(produced) == ZSTD_error_memory_allocation)
        return gf_fail(ctx, GF_NO_MEMORY, "out of memory while decompressing a block");
    if (produced != into.bytes)
        return gf_fail(ctx, GF_CORRUPT, "a message has a buffer that is truncated or damaged");
    if (planes)
        WITH_CONSTANT_WIDTH(interleave, planes, into, into.data);
    return GF_OK;
}
