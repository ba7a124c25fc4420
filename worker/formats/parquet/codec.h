/* Decompresses pages. One thread's state, made on first use and kept. */
#pragma once

#include "base/memory.h"
#include "formats/parquet/format.h"

typedef struct gf_parquet_codecs gf_parquet_codecs;

GF_CHECKED gf_status gf_parquet_codecs_new(gf_ctx *ctx, gf_parquet_codecs **out);
/* Fails unless the codec is supported and could make `raw_bytes` of the input. Call it before allocating. */
GF_CHECKED gf_status gf_parquet_codec_check(gf_ctx *ctx, int64_t codec, gf_bytes input, size_t raw_bytes);
/* Makes exactly `raw_bytes`, with a codec that passed the check. */
GF_CHECKED gf_status gf_parquet_decompress(gf_ctx *ctx, gf_parquet_codecs *codecs, int64_t codec,
                                           gf_bytes input, uint8_t *out, size_t raw_bytes);
