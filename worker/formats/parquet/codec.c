#include "formats/parquet/codec.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <snappy-c.h>
#include <zstd.h>

struct gf_parquet_codecs {
    struct libdeflate_decompressor *gzip;
    ZSTD_DCtx *zstd;
};

static const char *const codec_names[] = {"UNCOMPRESSED", "SNAPPY", "GZIP", "LZO",
                                          "BROTLI",       "LZ4",    "ZSTD", "LZ4_RAW"};

/* The most bytes that each format can make of one. */
enum { SNAPPY_MAX_RATIO = 22, GZIP_MAX_RATIO = 1032, ZSTD_MAX_RATIO = 32768 };

static void codecs_destroy(void *object)
{
    gf_parquet_codecs *codecs = object;
    libdeflate_free_decompressor(codecs->gzip);
    ZSTD_freeDCtx(codecs->zstd);
}

gf_status gf_parquet_codecs_new(gf_ctx *ctx, gf_parquet_codecs **out)
{
    return GF_NEW(ctx, out, codecs_destroy);
}

static gf_status fail_damaged(gf_ctx *ctx, int64_t codec)
{
    return gf_fail(ctx, GF_CORRUPT, "a page's %s data is damaged", codec_names[codec]);
}

static uint64_t zstd_max_bytes(gf_bytes input)
{
    /* The values that stand for an unknown size and for an error are larger than any bound. */
    bool is_one_frame = ZSTD_findFrameCompressedSize(input.data, input.length) == input.length;
    uint64_t stated = is_one_frame ? ZSTD_getFrameContentSize(input.data, input.length) : UINT64_MAX;
    return GF_MIN(stated, input.length * ZSTD_MAX_RATIO);
}

gf_status gf_parquet_codec_check(gf_ctx *ctx, int64_t codec, gf_bytes input, size_t raw_bytes)
{
    uint64_t max_bytes = 0;
    if (codec == PARQUET_SNAPPY)
        max_bytes = input.length * SNAPPY_MAX_RATIO;
    else if (codec == PARQUET_GZIP)
        max_bytes = input.length * GZIP_MAX_RATIO;
    else if (codec == PARQUET_ZSTD)
        max_bytes = zstd_max_bytes(input);
    else if ((uint64_t)codec < GF_COUNT(codec_names))
        return gf_fail(ctx, GF_UNSUPPORTED, "%s compression is not supported; Snappy, gzip and zstd are",
                       codec_names[codec]);
    else
        return gf_fail(ctx, GF_UNSUPPORTED, "compression codec %" PRId64 " is not known", codec);
    return raw_bytes <= max_bytes ? GF_OK : fail_damaged(ctx, codec);
}

/* A page may hold several gzip members, one after another. */
static bool gunzip(struct libdeflate_decompressor *state, gf_bytes input, uint8_t *out, size_t raw_bytes)
{
    for (size_t read = 0, written = 0; written < raw_bytes;) {
        size_t member_bytes = 0, member_raw_bytes = 0;
        if (libdeflate_gzip_decompress_ex(state, input.data + read, input.length - read, out + written,
                                          raw_bytes - written, &member_bytes,
                                          &member_raw_bytes) != LIBDEFLATE_SUCCESS)
            return false;
        read += member_bytes;
        written += member_raw_bytes;
    }
    return true;
}

static bool unsnappy(gf_bytes input, uint8_t *out, size_t raw_bytes)
{
    size_t written = raw_bytes;
    return snappy_uncompress((const char *)input.data, input.length, (char *)out, &written) == SNAPPY_OK &&
           written == raw_bytes;
}

gf_status gf_parquet_decompress(gf_ctx *ctx, gf_parquet_codecs *codecs, int64_t codec, gf_bytes input,
                                uint8_t *out, size_t raw_bytes)
{
    if (codec == PARQUET_GZIP && !codecs->gzip)
        codecs->gzip = libdeflate_alloc_decompressor();
    if (codec == PARQUET_ZSTD && !codecs->zstd)
        codecs->zstd = ZSTD_createDCtx();
    if ((codec == PARQUET_GZIP && !codecs->gzip) || (codec == PARQUET_ZSTD && !codecs->zstd))
        return gf_fail(ctx, GF_NO_MEMORY, "out of memory for a decompressor");

    bool is_sound = false;
    if (codec == PARQUET_GZIP)
        is_sound = gunzip(codecs->gzip, input, out, raw_bytes);
    else if (codec == PARQUET_ZSTD)
        is_sound = ZSTD_decompressDCtx(codecs->zstd, out, raw_bytes, input.data, input.length) == raw_bytes;
    else
        is_sound = unsnappy(input, out, raw_bytes);
    return is_sound ? GF_OK : fail_damaged(ctx, codec);
}
